package secret

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/seal"
)

const (
	nameLabel  = "Secret name"
	valueLabel = "Value"
	columns    = `id, namespace_id, name, generation, created_at, updated_at, EXISTS (SELECT 1 FROM protected_secrets WHERE secret_id = id)`
)

// Service holds the operations on Secrets.
type Service struct {
	DB     *db.DB
	Access *access.Control
	Sealer *seal.Sealer
}

// Create stores a Secret. Doing so gives actor no right to use it.
func (s *Service) Create(ctx context.Context, actor access.Actor, namespaceID string, in Input) (created Secret, err error) {
	id := naming.NewID("sec")
	err = s.Access.Change(ctx, actor, access.Create, access.Secret(namespaceID, id), func(ctx context.Context) error {
		value, valueErr := Clean(valueLabel, in.Value)
		if err := fault.Join(naming.Check(nameLabel, in.Name), valueErr); err != nil {
			return err
		}
		err := s.DB.Exec(ctx, `
			INSERT INTO secrets (id, namespace_id, name, name_key, sealed_value, created_at, updated_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6)`,
			id, namespaceID, in.Name, naming.Key(in.Name), s.Sealer.Seal(id, []byte(value)), time.Now())
		if err != nil {
			return db.IfDuplicate(err, naming.Taken("Secret", in.Name))
		}
		created, err = s.find(ctx, namespaceID, id)
		return err
	})
	return created, err
}

// FreeName returns "<stem> <suffix>", numbered if that is taken and with the
// stem shortened if it is too long. Call it in the transaction that uses it.
func (s *Service) FreeName(ctx context.Context, namespaceID, stem, suffix string) (string, error) {
	return naming.Free(stem, suffix, func(name string) (bool, error) {
		return db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT 1 FROM secrets WHERE namespace_id = ? AND name_key = ?`, namespaceID, naming.Key(name))
	})
}

// Get describes a Secret.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID, id string) (Secret, error) {
	if err := s.Access.Require(ctx, actor, access.Read, access.Secret(namespaceID, id)); err != nil {
		return Secret{}, err
	}
	return s.find(ctx, namespaceID, id)
}

// Uses lists what refers to a Secret.
func (s *Service) Uses(ctx context.Context, actor access.Actor, namespaceID, id string, r db.Range) (db.Page[access.Use], error) {
	if _, err := s.Get(ctx, actor, namespaceID, id); err != nil {
		return db.Page[access.Use]{}, err
	}
	return s.Access.Uses(ctx, actor, access.Secret(namespaceID, id), r)
}

// Update renames a Secret, replaces its value, or both.
func (s *Service) Update(ctx context.Context, actor access.Actor, namespaceID, id string, patch Patch) (updated Secret, err error) {
	err = s.Access.Change(ctx, actor, access.Update, access.Secret(namespaceID, id), func(ctx context.Context) error {
		if _, err := s.find(ctx, namespaceID, id); err != nil {
			return err
		}
		if err := fault.Join(s.rename(ctx, id, patch.Name), s.replaceValue(ctx, id, patch.Value)); err != nil {
			return err
		}
		updated, err = s.find(ctx, namespaceID, id)
		return err
	})
	return updated, err
}

// Delete removes a Secret that nothing uses.
func (s *Service) Delete(ctx context.Context, actor access.Actor, namespaceID, id string) error {
	target := access.Secret(namespaceID, id)
	return s.Access.Change(ctx, actor, access.Delete, target, func(ctx context.Context) error {
		if _, err := s.find(ctx, namespaceID, id); err != nil {
			return err
		}
		if err := s.Access.Release(ctx, actor, target); err != nil {
			return err
		}
		return s.DB.Exec(ctx, `DELETE FROM secrets WHERE id = ?`, id)
	})
}

// DeleteIfUnused cleans up a Secret that was made for something that never came to be.
func (s *Service) DeleteIfUnused(ctx context.Context, namespaceID, id string) error {
	return fault.Ignore(s.Delete(ctx, access.Cleanup, namespaceID, id), fault.ResourceConflict, fault.NotFound)
}

// RequireUsable returns nil if ref, found at path in an operation's input, names
// a Secret of the Namespace that actor may operate, and that is not protected.
func (s *Service) RequireUsable(ctx context.Context, actor access.Actor, namespaceID, path string, ref Ref) error {
	if err := s.requireOperable(ctx, actor, namespaceID, path, ref); err != nil {
		return err
	}
	return fault.Under(path, s.requireOrdinary(ctx, ref.ID))
}

func (s *Service) requireOperable(ctx context.Context, actor access.Actor, namespaceID, path string, ref Ref) error {
	if err := ref.Check(path, namespaceID); err != nil {
		return err
	}
	if err := s.Access.Require(ctx, actor, access.Operate, access.Secret(namespaceID, ref.ID)); err != nil {
		return fault.Under(path, err)
	}
	_, err := s.find(ctx, namespaceID, ref.ID)
	return fault.Under(path, err)
}

// Open returns a Secret's value and generation to an actor who may operate it.
// The value must reach nothing but the place where it is used.
func (s *Service) Open(ctx context.Context, actor access.Actor, namespaceID, id string) (value string, generation int, err error) {
	if err := s.Access.Require(ctx, actor, access.Operate, access.Secret(namespaceID, id)); err != nil {
		return "", 0, err
	}
	if err := s.requireOrdinary(ctx, id); err != nil {
		return "", 0, err
	}
	return s.Unseal(ctx, namespaceID, id)
}

// Unseal is [Service.Open] for a Credential Source or a repository, whose use has
// been authorized in its Secret's place.
func (s *Service) Unseal(ctx context.Context, namespaceID, id string) (value string, generation int, err error) {
	sealed, err := db.Get(ctx, s.DB, access.Missing(access.KindSecret), func(row db.Row) (sealed []byte, err error) {
		err = row.Scan(&sealed, &generation)
		return sealed, err
	}, `SELECT sealed_value, generation FROM secrets WHERE namespace_id = ? AND id = ?`, namespaceID, id)
	if err != nil {
		return "", 0, err
	}
	plain, err := s.Sealer.Open(id, sealed)
	return string(plain), generation, err
}

func (s *Service) rename(ctx context.Context, id string, name *string) error {
	if name == nil {
		return nil
	}
	if err := naming.Check(nameLabel, *name); err != nil {
		return err
	}
	err := s.DB.Exec(ctx, `UPDATE secrets SET name = ?, name_key = ? WHERE id = ?`, *name, naming.Key(*name), id)
	return db.IfDuplicate(err, naming.Taken("Secret", *name))
}

func (s *Service) replaceValue(ctx context.Context, id string, pasted *string) error {
	if pasted == nil {
		return nil
	}
	value, err := Clean(valueLabel, *pasted)
	if err != nil {
		return err
	}
	audit.Describe(ctx, "update", "Replaced the value")
	return s.DB.Exec(ctx, `UPDATE secrets SET sealed_value = ?, generation = generation + 1, updated_at = ? WHERE id = ?`,
		s.Sealer.Seal(id, []byte(value)), time.Now(), id)
}

func (s *Service) find(ctx context.Context, namespaceID, id string) (Secret, error) {
	return db.Get(ctx, s.DB, access.Missing(access.KindSecret), scan, `SELECT `+columns+` FROM secrets WHERE namespace_id = ? AND id = ?`, namespaceID, id)
}

func scan(row db.Row) (s Secret, err error) {
	err = row.Scan(&s.ID, &s.NamespaceID, &s.Name, &s.Generation, &s.CreatedAt, &s.UpdatedAt, &s.Protected)
	s.Ref = RefTo(s.NamespaceID, s.ID)
	return s, err
}
