package repository

import (
	"context"
	"database/sql"
	"strings"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/secret"
)

const (
	table   = "repositories"
	columns = `id, namespace_id, name, description, url, allowed_profiles, coalesce(secret_id, ''), username,
		setup_script, run_script, coalesce(registered_by, ''), generation, created_at`
	selectAll = `SELECT ` + columns + ` FROM ` + table
)

// Get describes a repository.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID, id string) (Repository, error) {
	if err := s.Access.Require(ctx, actor, access.Read, access.Repository(namespaceID, id)); err != nil {
		return Repository{}, err
	}
	return s.Find(ctx, namespaceID, id)
}

// Find is [Service.Get] for an operation that has authorized already.
func (s *Service) Find(ctx context.Context, namespaceID, id string) (Repository, error) {
	return db.Get(ctx, s.DB, access.Missing(access.KindRepository), scan, selectAll+` WHERE namespace_id = ? AND id = ?`, namespaceID, id)
}

// List returns, by ref, the repositories that actor may read. A search matches
// part of a ref or a whole ID.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID, search string, r db.Range) (db.Page[Repository], error) {
	readable, err := s.Access.Readable(ctx, actor, access.KindRepository, namespaceID, table)
	if err != nil {
		return db.Page[Repository]{}, err
	}
	search = naming.Key(strings.TrimSpace(search))
	return db.Paged(ctx, s.DB, r, scan, func(found Repository) string { return naming.Key(found.Ref) },
		`SELECT `+columns+` FROM `+readable+db.ByName(table, readable, search),
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("search", search))
}

// Uses lists the Agents that are bound to a repository.
func (s *Service) Uses(ctx context.Context, actor access.Actor, namespaceID, id string, r db.Range) (db.Page[access.Use], error) {
	if _, err := s.Get(ctx, actor, namespaceID, id); err != nil {
		return db.Page[access.Use]{}, err
	}
	return s.Access.Uses(ctx, actor, access.Repository(namespaceID, id), r)
}

// Options lists, by ref, what someone who may create Agents can choose from.
func (s *Service) Options(ctx context.Context, actor access.Actor, namespaceID string) ([]Option, error) {
	if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
		return nil, err
	}
	options, err := db.All(ctx, s.DB.Reusing(), func(row db.Row) (Option, error) {
		var r Repository
		err := row.Scan(&r.Ref, &r.URL, db.JSON(&r.AllowedProfiles))
		return r.Option(), err
	}, `SELECT name, url, allowed_profiles FROM repositories WHERE namespace_id = ? ORDER BY name_key`, namespaceID)
	if err != nil {
		return nil, fault.New(fault.RepositoryOptionsUnavailable, "Berth could not read the list of repositories. Try again in a moment").Because(err)
	}
	return options, nil
}

// Option is the repository as it is offered.
func (r Repository) Option() Option { return Option{r.Ref, r.DisplayName(), r.AllowedProfiles} }

func scan(row db.Row) (Repository, error) { return scanWith(row) }

// scanWith also reads the columns that follow a repository's own.
func scanWith(row db.Row, more ...any) (r Repository, err error) {
	var secretID string
	err = row.Scan(append([]any{
		&r.ID, &r.NamespaceID, &r.Ref, &r.Description, &r.URL, db.JSON(&r.AllowedProfiles), &secretID, &r.Username,
		&r.SetupScript, &r.RunScript, &r.registrant.ID, &r.Generation, &r.CreatedAt,
	}, more...)...)
	if secretID != "" {
		r.SecretRef = new(secret.RefTo(r.NamespaceID, secretID))
	}
	return r, err
}
