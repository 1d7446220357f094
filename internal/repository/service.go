package repository

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/connection"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/secret"
)

// Service holds the operations on repositories.
type Service struct {
	DB          *db.DB
	Access      *access.Control
	Secrets     *secret.Service
	Connections *connection.Service
}

// Create registers a repository without connecting to it.
func (s *Service) Create(ctx context.Context, actor access.Actor, namespaceID string, in Input) (created Repository, err error) {
	target := access.Repository(namespaceID, naming.NewID("repo"))
	if err := s.Access.Require(ctx, actor, access.Create, target); err != nil {
		return created, err
	}
	address, addressErr := s.reachable(ctx, actor, in.URL)
	err = s.Access.Change(ctx, actor, access.Create, target, func(ctx context.Context) error {
		settings, settingsErr := in.tidy()
		if err := fault.Join(atRef(naming.Check("Repository name", in.Ref)), addressErr, s.requireToken(ctx, actor, namespaceID, in.SecretRef), settingsErr); err != nil {
			return err
		}
		err := s.DB.Exec(ctx, `
			INSERT INTO repositories (id, namespace_id, name, name_key, description, url, allowed_profiles, secret_id, username,
			                          setup_script, run_script, registered_by, created_at)
			VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?)`,
			target.ID, namespaceID, in.Ref, naming.Key(in.Ref), settings.Description, address, db.JSON(settings.AllowedProfiles),
			settings.SecretID(), settings.Username, settings.SetupScript, settings.RunScript, actor.ID, time.Now())
		if err != nil {
			return db.IfDuplicate(err, atRef(naming.Taken("repository", in.Ref)))
		}
		created, err = s.Find(ctx, namespaceID, target.ID)
		return err
	})
	return created, err
}

// Update changes a repository. A URL or Secret that is sent as it was takes no
// further permission, so that a form can post every field.
func (s *Service) Update(ctx context.Context, actor access.Actor, namespaceID, id string, patch Patch) (updated Repository, err error) {
	target := access.Repository(namespaceID, id)
	if err := s.Access.Require(ctx, actor, access.Update, target); err != nil {
		return updated, err
	}
	before, err := s.Find(ctx, namespaceID, id)
	if err != nil {
		return updated, err
	}
	var newURL string
	var addressErr error
	if patch.URL != nil && *patch.URL != before.URL {
		newURL, addressErr = s.reachable(ctx, actor, *patch.URL)
	}
	err = s.Access.Change(ctx, actor, access.Update, target, func(ctx context.Context) error {
		// Read again, or two changes at once could pair one's Secret with the other's URL.
		stored, err := s.Find(ctx, namespaceID, id)
		if err != nil {
			return err
		}
		if cmp.Or(patch.ExpectedGeneration, stored.Generation) != stored.Generation {
			return fault.New(fault.ResourceConflict, "Someone has changed this repository since you opened it. It now permits %s, at %s. Check its other settings too before you save again",
				labels(stored.AllowedProfiles), stored.URL)
		}
		settings, settingsErr := patch.appliedTo(stored.Settings).tidy()
		next := stored
		next.Settings = settings
		if newURL != "" {
			next.URL, next.registrant = newURL, actor
		}
		if err := fault.Join(addressErr, s.requireChange(ctx, actor, stored, next), settingsErr); err != nil {
			return err
		}
		updated, err = s.save(ctx, next)
		return err
	})
	return updated, err
}

// Delete removes a repository that no Agent is bound to, and leaves its Secret.
func (s *Service) Delete(ctx context.Context, actor access.Actor, namespaceID, id string) error {
	target := access.Repository(namespaceID, id)
	return s.Access.Change(ctx, actor, access.Delete, target, func(ctx context.Context) error {
		if _, err := s.Find(ctx, namespaceID, id); err != nil {
			return err
		}
		if err := s.Access.Release(ctx, actor, target); err != nil {
			return err
		}
		return s.DB.Exec(ctx, `DELETE FROM repositories WHERE id = ?`, id)
	})
}

// requireChange guards a change to which token is sent, where, or for what.
func (s *Service) requireChange(ctx context.Context, actor access.Actor, stored, next Repository) error {
	widens := Full.among(next.AllowedProfiles).Exceeds(Full.among(stored.AllowedProfiles))
	if next.URL == stored.URL && reflect.DeepEqual(next.SecretRef, stored.SecretRef) && !widens {
		return nil
	}
	audit.Describe(ctx, string(access.Update), "Set its URL, Secret and profiles")
	return s.requireToken(ctx, actor, next.NamespaceID, next.SecretRef)
}

func (s *Service) requireToken(ctx context.Context, actor access.Actor, namespaceID string, ref *secret.Ref) error {
	if ref == nil {
		return nil
	}
	return s.Secrets.RequireProtectable(ctx, actor, namespaceID, SecretPath, *ref)
}

func (s *Service) save(ctx context.Context, r Repository) (Repository, error) {
	err := s.DB.Exec(ctx, `
		UPDATE repositories SET description = ?, url = ?, allowed_profiles = ?, secret_id = nullif(?, ''), username = ?,
		                        setup_script = ?, run_script = ?, registered_by = nullif(?, ''), generation = generation + 1
		WHERE id = ?`,
		r.Description, r.URL, db.JSON(r.AllowedProfiles), r.SecretID(), r.Username, r.SetupScript, r.RunScript, r.registrant.ID, r.ID)
	if err != nil {
		return Repository{}, err
	}
	return s.Find(ctx, r.NamespaceID, r.ID)
}

// appliedTo leaves out the URL, which must be checked first.
func (p Patch) appliedTo(s Settings) Settings {
	return Settings{
		URL:             s.URL,
		AllowedProfiles: *cmp.Or(p.AllowedProfiles, &s.AllowedProfiles),
		SecretRef:       *cmp.Or(p.SecretRef, &s.SecretRef),
		Username:        *cmp.Or(p.Username, &s.Username),
		Description:     *cmp.Or(p.Description, &s.Description),
		SetupScript:     *cmp.Or(p.SetupScript, &s.SetupScript),
		RunScript:       *cmp.Or(p.RunScript, &s.RunScript),
	}
}

// atRef moves a problem with a name to the field that a repository has for one.
func atRef(err error) error { return fault.Move(err, func(string) string { return "/ref" }) }
