package credential

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/chatgpt"
	"berth/internal/connection"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/keyed"
	"berth/internal/naming"
	"berth/internal/seal"
	"berth/internal/secret"
)

const nameLabel = "Credential Source name"

// Service holds the operations on Credential Sources.
type Service struct {
	DB          *db.DB
	Access      *access.Control
	Sealer      *seal.Sealer
	Secrets     *secret.Service
	Connections *connection.Service
	ChatGPT     chatgpt.Client

	signIns, refreshes keyed.Mutex
}

// Create registers a source for someone who may operate its Secret, and makes
// them its Owner.
func (s *Service) Create(ctx context.Context, actor access.Actor, namespaceID string, in Input) (created Source, err error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return created, err
	}
	secretID, secretErr := s.usableSecret(ctx, actor, namespaceID, in.Secrets)
	if fault.Ignore(secretErr, fault.InvalidRequest) != nil {
		return created, secretErr
	}
	address, addressErr := s.reachable(ctx, actor, in.Type, in.Config)
	if err := fault.Join(naming.Check(nameLabel, in.Name), in.Type.check(), addressErr, secretErr); err != nil {
		return created, err
	}
	created = Source{
		ID: naming.NewID("cs"), NamespaceID: namespaceID, Name: in.Name, Type: in.Type,
		Config: Config{BaseURL: address}, Secrets: in.Type.Holding(secret.RefTo(namespaceID, secretID)),
	}
	err = s.Access.Change(ctx, actor, access.Operate, access.Secret(namespaceID, secretID), func(ctx context.Context) error {
		// The Secret may have gone while the address was looked up.
		if _, err := s.usableSecret(ctx, actor, namespaceID, in.Secrets); err != nil {
			return err
		}
		created, err = s.insert(ctx, actor, created, nil)
		return err
	})
	return created, err
}

// insert is the write of a change that was authorized on something else.
func (s *Service) insert(ctx context.Context, actor access.Actor, source Source, sealedTokens []byte) (Source, error) {
	audit.Describe(ctx, string(access.Create), "")
	audit.Concerning(ctx, string(access.KindSource), source.ID, source.Name)
	err := s.DB.Exec(ctx, `
		INSERT INTO credential_sources (id, namespace_id, name, name_key, type, base_url, secret_id, sealed_tokens, registered_by, created_at, generation)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, nullif(?7, ''), nullif(?8, x''), ?9, ?10, (SELECT generation FROM secrets WHERE id = ?7))`,
		source.ID, source.NamespaceID, source.Name, naming.Key(source.Name), source.Type, source.Config.BaseURL,
		source.SecretID(), sealedTokens, actor.ID, time.Now())
	if err != nil {
		return Source{}, db.IfDuplicate(err, naming.Taken(access.KindSource.Label(), source.Name))
	}
	if err := s.Access.Bind(ctx, actor.ID, access.Owner, access.Source(source.NamespaceID, source.ID)); err != nil {
		return Source{}, err
	}
	return s.Find(ctx, source.NamespaceID, source.ID)
}

// Update renames a source or registers it anew, with another address or Secret.
// The latter takes what registering it would.
func (s *Service) Update(ctx context.Context, actor access.Actor, namespaceID, id string, patch Patch) (updated Source, err error) {
	target := access.Source(namespaceID, id)
	if err := s.Access.Require(ctx, actor, access.Update, target); err != nil {
		return updated, err
	}
	source, err := s.Find(ctx, namespaceID, id)
	if err != nil {
		return updated, err
	}
	registers := patch.Config != nil || patch.Secrets != nil
	if registers {
		if source, err = s.patched(ctx, actor, source, patch); err != nil {
			return updated, err
		}
	}
	err = s.Access.Change(ctx, actor, access.Update, target, func(ctx context.Context) error {
		if registers {
			if err := s.register(ctx, actor, source); err != nil {
				return err
			}
		}
		if err := s.rename(ctx, id, patch.Name); err != nil {
			return err
		}
		updated, err = s.Find(ctx, namespaceID, id)
		return err
	})
	return updated, err
}

// patched comes before the transaction, because checking an address may wait on the network.
func (s *Service) patched(ctx context.Context, actor access.Actor, source Source, patch Patch) (_ Source, err error) {
	if source.Type == ChatGPT {
		return source, fault.Invalid("", "A ChatGPT sign-in has no Secret or address. Only its name can be changed")
	}
	if patch.Config != nil {
		source.Config = *patch.Config
	}
	if patch.Secrets != nil {
		source.Secrets = patch.Secrets
	}
	if _, err := s.usableSecret(ctx, actor, source.NamespaceID, source.Secrets); err != nil {
		return source, err
	}
	source.Config.BaseURL, err = s.reachable(ctx, actor, source.Type, source.Config)
	return source, err
}

// register writes the address and the Secret together, so that two changes at
// once cannot pair one person's Secret with the other's address.
func (s *Service) register(ctx context.Context, actor access.Actor, source Source) error {
	secretID, err := s.usableSecret(ctx, actor, source.NamespaceID, source.Secrets)
	if err != nil {
		return err
	}
	audit.Describe(ctx, string(access.Update), "Set its Secret and address")
	return s.DB.Exec(ctx, `
		UPDATE credential_sources SET base_url = ?1, secret_id = ?2, registered_by = ?3, generation = (SELECT generation FROM secrets WHERE id = ?2)
		WHERE id = ?4`,
		source.Config.BaseURL, secretID, actor.ID, source.ID)
}

func (s *Service) rename(ctx context.Context, id string, name *string) error {
	if name == nil {
		return nil
	}
	if err := naming.Check(nameLabel, *name); err != nil {
		return err
	}
	err := s.DB.Exec(ctx, `UPDATE credential_sources SET name = ?, name_key = ? WHERE id = ?`, *name, naming.Key(*name), id)
	return db.IfDuplicate(err, naming.Taken(access.KindSource.Label(), *name))
}

// Delete removes a source that nothing uses, and leaves its Secret.
func (s *Service) Delete(ctx context.Context, actor access.Actor, namespaceID, id string) error {
	target := access.Source(namespaceID, id)
	return s.Access.Change(ctx, actor, access.Delete, target, func(ctx context.Context) error {
		if _, err := s.Find(ctx, namespaceID, id); err != nil {
			return err
		}
		if err := s.Access.Release(ctx, actor, target); err != nil {
			return err
		}
		return s.DB.Exec(ctx, `DELETE FROM credential_sources WHERE id = ?`, id)
	})
}

// DeleteIfUnused cleans up a source that was made for something that never came to be.
func (s *Service) DeleteIfUnused(ctx context.Context, namespaceID, id string) error {
	return fault.Ignore(s.Delete(ctx, access.Cleanup, namespaceID, id), fault.ResourceConflict, fault.NotFound)
}
