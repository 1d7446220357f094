package configuration

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/naming"
	"berth/internal/secret"
	"berth/internal/validate"
)

// Service holds the operations on stored Configurations.
type Service struct {
	DB      *db.DB
	Access  *access.Control
	Secrets *secret.Service
	Harness harness.Harness
}

// Admit applies every check on a Configuration's content and writes nothing.
// Until the runtime is installed there is no schema, and its check is left to
// the deploy.
func (s *Service) Admit(ctx context.Context, in Input) error {
	own := fault.Join(validate.Struct(in), Check(in.Values, in.SecretBindings.names()))
	if _, err := ParseDocument(string(in.Values)); err != nil || !s.Harness.Installed() {
		return own
	}
	return fault.Join(own, fault.Under("/values", s.Harness.Admit(ctx, in.Values)))
}

// NamesModel reports whether values set a primary model, usable or not.
func NamesModel(values json.RawMessage) bool {
	doc, err := ParseDocument(string(values))
	return err == nil && doc.primaryRef() != ""
}

// Create stores a Configuration, owned by actor, who must be able to operate
// each Secret that it binds.
func (s *Service) Create(ctx context.Context, actor access.Actor, namespaceID string, in Input) (created Configuration, err error) {
	target := access.Configuration(namespaceID, naming.NewID("cfg"))
	err = s.Access.Change(ctx, actor, access.Create, target, func(ctx context.Context) error {
		values, model, err := s.accept(ctx, actor, namespaceID, in)
		if err != nil {
			return err
		}
		err = s.DB.Exec(ctx, `INSERT INTO configurations (id, namespace_id, values_json, model, harness, created_at) VALUES (?, ?, ?, ?, ?, ?)`,
			target.ID, namespaceID, values, model, Harness(in.Values), time.Now())
		if err != nil {
			return err
		}
		if err := s.bind(ctx, target.ID, in.SecretBindings); err != nil {
			return err
		}
		if err := s.Access.Bind(ctx, actor.ID, access.Owner, target); err != nil {
			return err
		}
		created, err = s.Find(ctx, namespaceID, target.ID)
		return err
	})
	return created, err
}

// Get returns a Configuration.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID, id string) (Configuration, error) {
	if err := s.Access.Require(ctx, actor, access.Read, access.Configuration(namespaceID, id)); err != nil {
		return Configuration{}, err
	}
	return s.Find(ctx, namespaceID, id)
}

// Find is for operations on an Agent, whose own permission covers reading its
// Configuration.
func (s *Service) Find(ctx context.Context, namespaceID, id string) (Configuration, error) {
	return db.Get(ctx, s.DB, access.Missing(access.KindConfiguration), scan, selectColumns+` FROM configurations WHERE namespace_id = ? AND id = ?`, namespaceID, id)
}

// List returns the Configurations that actor may read, or only those that no
// Agent uses.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID string, onlyUnused bool, r db.Range) (db.Page[Configuration], error) {
	readable, err := s.Access.Readable(ctx, actor, access.KindConfiguration, namespaceID, "configurations")
	if err != nil {
		return db.Page[Configuration]{}, err
	}
	query := selectColumns + ` FROM ` + readable + ` WHERE namespace_id = :namespace AND id > :after`
	if onlyUnused {
		query += ` AND agent_count = 0`
	}
	return db.Paged(ctx, s.DB, r, scan, func(c Configuration) string { return c.ID }, query+` ORDER BY id LIMIT :limit`,
		actor.Param(), sql.Named("namespace", namespaceID))
}

// Summary is a Configuration without its values, which may be large.
type Summary struct {
	ID        string
	CreatedAt time.Time
}

// Unused is the first page of [Service.List] for those that no Agent uses, in short.
func (s *Service) Unused(ctx context.Context, actor access.Actor, namespaceID string) ([]Summary, error) {
	readable, err := s.Access.Readable(ctx, actor, access.KindConfiguration, namespaceID, "configurations")
	if err != nil {
		return nil, err
	}
	return db.All(ctx, s.DB.Reusing(), func(row db.Row) (c Summary, err error) {
		err = row.Scan(&c.ID, &c.CreatedAt)
		return c, err
	}, `SELECT id, created_at FROM `+readable+` WHERE namespace_id = :namespace AND agent_count = 0 ORDER BY id LIMIT :limit`,
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("limit", db.DefaultLimit))
}

// Update edits a Configuration. What that means for the Agents that use it is
// the agent package's rule, so callers go through that.
func (s *Service) Update(ctx context.Context, actor access.Actor, namespaceID, id string, patch Patch) (updated Configuration, err error) {
	err = s.Access.Change(ctx, actor, access.Update, access.Configuration(namespaceID, id), func(ctx context.Context) error {
		current, err := s.Find(ctx, namespaceID, id)
		if err != nil {
			return err
		}
		if patch.ExpectedGeneration != current.Generation {
			return fault.At(fault.ResourceConflict, "/expectedGeneration",
				"This Configuration is now at generation %d. Read it again and redo your change", current.Generation)
		}
		next := patch.appliedTo(current)
		values, model, err := s.accept(ctx, actor, namespaceID, next)
		if err != nil {
			return err
		}
		err = s.DB.Exec(ctx, `UPDATE configurations SET values_json = ?, model = ?, harness = ?, generation = generation + 1 WHERE id = ?`,
			values, model, Harness(next.Values), id)
		if err != nil {
			return err
		}
		if err := s.bind(ctx, id, next.SecretBindings); err != nil {
			return err
		}
		updated, err = s.Find(ctx, namespaceID, id)
		return err
	})
	return updated, err
}

// Delete removes a Configuration that no Agent uses.
func (s *Service) Delete(ctx context.Context, actor access.Actor, namespaceID, id string) error {
	target := access.Configuration(namespaceID, id)
	return s.Access.Change(ctx, actor, access.Delete, target, func(ctx context.Context) error {
		if _, err := s.Find(ctx, namespaceID, id); err != nil {
			return err
		}
		if err := s.Access.Release(ctx, actor, target); err != nil {
			return err
		}
		return s.DB.Exec(ctx, `DELETE FROM configurations WHERE id = ?`, id)
	})
}

// DeleteIfUnused cleans up a Configuration that has just lost a user.
func (s *Service) DeleteIfUnused(ctx context.Context, namespaceID, id string) error {
	return fault.Ignore(s.Delete(ctx, access.Cleanup, namespaceID, id), fault.ResourceConflict, fault.NotFound)
}

// accept returns the columns to store for input that passes every check.
func (s *Service) accept(ctx context.Context, actor access.Actor, namespaceID string, in Input) (values, model string, err error) {
	if err := fault.Join(in.SecretBindings.CheckNamespace(namespaceID), s.Admit(ctx, in)); err != nil {
		return "", "", err
	}
	if err := s.RequireUsableSecrets(ctx, actor, namespaceID, in.SecretBindings); err != nil {
		return "", "", err
	}
	// A Configuration may be saved before it names a model.
	if target, err := Model(in.Values); err == nil {
		model = target.Ref()
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, in.Values)
	return compact.String(), model, err
}

// RequireUsableSecrets returns nil if actor may operate every bound Secret.
func (s *Service) RequireUsableSecrets(ctx context.Context, actor access.Actor, namespaceID string, bindings SecretBindings) error {
	return bindings.each(func(path string, ref secret.Ref) error {
		return s.Secrets.RequireUsable(ctx, actor, namespaceID, path, ref)
	})
}

func (s *Service) bind(ctx context.Context, id string, bindings SecretBindings) error {
	if err := s.DB.Exec(ctx, `DELETE FROM configuration_secrets WHERE configuration_id = ?`, id); err != nil {
		return err
	}
	return s.DB.Exec(ctx, `INSERT INTO configuration_secrets (configuration_id, env_name, secret_id) SELECT ?, key, value FROM json_each(?)`,
		id, db.JSON(bindings.SecretIDs()))
}

func (p Patch) appliedTo(current Configuration) Input {
	next := Input{Kind: current.Kind, Values: current.Values, SecretBindings: current.SecretBindings}
	if p.Values != nil {
		next.Values = p.Values
	}
	if p.SecretBindings != nil {
		next.SecretBindings = p.SecretBindings
	}
	return next
}

const selectColumns = `
	SELECT id, namespace_id, generation, created_at, values_json,
	       (SELECT json_group_object(env_name, secret_id) FROM configuration_secrets WHERE configuration_id = id)`

func scan(row db.Row) (Configuration, error) {
	c := Configuration{Kind: KindAgent}
	var secretIDs map[string]string
	err := row.Scan(&c.ID, &c.NamespaceID, &c.Generation, &c.CreatedAt, (*[]byte)(&c.Values), db.JSON(&secretIDs))
	c.SecretBindings = BindSecrets(c.NamespaceID, secretIDs)
	return c, err
}
