package account

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

const (
	// keyPrefix lets secret scanners, and people, recognise a leaked key.
	keyPrefix    = "berth_"
	keyKind      = "api_key"
	keyNameLabel = "Key name"
	// maxKeySeconds is ten years. Beyond that a key may as well not expire.
	maxKeySeconds = 3650 * 24 * 60 * 60
)

// Key describes an API key without holding it.
type Key struct {
	ID            string `json:"id"`
	PrincipalID   string `json:"servicePrincipalId" doc:"The service principal or the person that it acts as."`
	PrincipalName string `json:"principalName"`
	Name          string `json:"name"`
	// IssuedBy is empty for a key that was made on the server.
	IssuedBy  string     `json:"issuedBy,omitempty"`
	ExpiresAt *time.Time `json:"expiresAt,omitempty"`
	CreatedAt time.Time  `json:"createdAt"`
}

// IssuedKey is a new Key, the one time that its value can be seen.
type IssuedKey struct {
	Key
	Value string `json:"key"`
}

// KeyInput is a new API key.
type KeyInput struct {
	Name      string `json:"name"`
	ExpiresIn *int64 `json:"expiresIn,omitempty" doc:"In seconds. Without it the key never expires. It ends no later than a key that it was made with."`
}

// IssueAdminKey returns a new API key, for someone with access to the data
// directory. It belongs to a new service principal that administers the Installation.
func (s *Service) IssueAdminKey(ctx context.Context, in KeyInput) (issued IssuedKey, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		principal, err := s.Access.AddPrincipal(ctx, access.Service, "", in.Name)
		if err != nil {
			return err
		}
		if err := s.Access.Bind(ctx, principal.ID, access.InstallationAdmin, access.Installation()); err != nil {
			return err
		}
		if issued, err = s.addKey(ctx, access.Host, principal.ID, in); err != nil {
			return err
		}
		return s.record(ctx, access.Host, "create", keyKind, access.Actor{ID: issued.ID, Name: in.Name}, audit.Succeeded)
	})
	return issued, err
}

// IssueOwnKey returns a new API key that acts as actor, who must be a person.
func (s *Service) IssueOwnKey(ctx context.Context, actor access.Actor, in KeyInput) (issued IssuedKey, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		switch self, err := s.Self(ctx, actor); {
		case err != nil:
			return err
		case self.Status == Disabled: // Since this request began.
			return errDisabled
		}
		if issued, err = s.addKey(ctx, actor, actor.ID, in); err != nil {
			return err
		}
		return s.record(ctx, actor, "create", keyKind, access.Actor{ID: issued.ID, Name: in.Name}, audit.Succeeded)
	})
	return issued, err
}

// IssueServiceKey returns a new API key that acts as a service principal. Actor
// must hold all that the principal does, since the key would give it.
func (s *Service) IssueServiceKey(ctx context.Context, actor access.Actor, principalID string, in KeyInput) (issued IssuedKey, err error) {
	err = s.changeKeys(ctx, actor, principalID, func(ctx context.Context, owner access.Principal) error {
		audit.Describe(ctx, "create", "For "+owner.Name)
		if owner.Kind != access.Service {
			return fault.Invalid("/servicePrincipalId", "Choose a service principal that was made for a program. People make their own keys, and Agents have none")
		}
		issued, err = s.addKey(ctx, actor, principalID, in)
		audit.Concerning(ctx, keyKind, issued.ID, issued.Name)
		return err
	})
	return issued, err
}

var errUnknownKey = fault.New(fault.Unauthenticated, "This API key is unknown, expired or revoked. Make a new one in the console, or run “berth admin key” on the server")

// KeyActor returns the owner of an API key.
func (s *Service) KeyActor(ctx context.Context, token string) (access.Actor, error) {
	return db.Get(ctx, s.DB, errUnknownKey, func(row db.Row) (actor access.Actor, err error) {
		var expiresAt sql.NullTime
		err = row.Scan(&actor.ID, &actor.Name, &expiresAt)
		actor.KeyExpiresAt = expiresAt.Time
		return actor, err
	}, `
		SELECT principals.id, principals.name, expires_at FROM api_keys JOIN principals ON principals.id = principal_id
		WHERE token_hash = ? AND (expires_at IS NULL OR expires_at > ?)`, hashToken(strings.TrimSpace(token)), time.Now())
}

// Keys describes the API keys that act as a principal or that it issued, to that
// principal or to an administrator of its home. With no ID it describes them all.
func (s *Service) Keys(ctx context.Context, actor access.Actor, principalID string, r db.Range) (_ db.Page[Key], err error) {
	switch principalID {
	case "":
		err = s.Access.Require(ctx, actor, access.Administer, access.Installation())
	case actor.ID:
	default:
		_, _, err = s.IAM.Keep(ctx, actor, principalID)
	}
	if err != nil {
		return db.Page[Key]{}, err
	}
	return db.Paged(ctx, s.DB, r, scanKey, func(k Key) string { return k.ID },
		selectKeys+` WHERE :principal IN ('', principal_id, issuer_id) AND keys.id > :after ORDER BY keys.id LIMIT :limit`, sql.Named("principal", principalID))
}

// Key describes an API key to its owner, to whoever issued it or to an
// administrator of its owner's home.
func (s *Service) Key(ctx context.Context, actor access.Actor, id string) (Key, error) {
	key, err := s.findKey(ctx, id)
	if err != nil || key.isOf(actor) {
		return key, err
	}
	switch _, _, err := s.IAM.Keep(ctx, actor, key.PrincipalID); {
	case fault.Is(err, fault.NotFound):
		return Key{}, fault.New(fault.NotFound, "There is no such API key. It may have been revoked")
	case err != nil:
		return Key{}, err
	}
	return key, nil
}

// RenameKey changes an API key's name, for anyone who may revoke it.
func (s *Service) RenameKey(ctx context.Context, actor access.Actor, id, name string) (renamed Key, err error) {
	err = s.changeKey(ctx, actor, id, "update", func(ctx context.Context) error {
		if err := naming.Check(keyNameLabel, name); err != nil {
			return err
		}
		if err := s.DB.Exec(ctx, `UPDATE api_keys SET name = ? WHERE id = ?`, name, id); err != nil {
			return err
		}
		renamed, err = s.findKey(ctx, id)
		return err
	})
	return renamed, err
}

// RevokeKey ends an API key at once, for anyone who may see it.
func (s *Service) RevokeKey(ctx context.Context, actor access.Actor, id string) error {
	return s.changeKey(ctx, actor, id, "delete", func(ctx context.Context) error {
		return s.withdraw(ctx, id, `DELETE FROM api_keys WHERE id = ?`)
	})
}

func (s *Service) changeKey(ctx context.Context, actor access.Actor, id, action string, write func(context.Context) error) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		key, err := s.Key(ctx, actor, id)
		if err != nil {
			return err
		}
		if key.isOf(actor) {
			if err := write(ctx); err != nil {
				return err
			}
			return s.record(ctx, actor, action, keyKind, access.Actor{ID: key.ID, Name: key.Name}, audit.Succeeded)
		}
		return s.changeKeys(ctx, actor, key.PrincipalID, func(ctx context.Context, owner access.Principal) error {
			audit.Describe(ctx, action, "Of "+owner.Name)
			audit.Concerning(ctx, keyKind, key.ID, key.Name)
			return write(ctx)
		})
	})
}

func (s *Service) changeKeys(ctx context.Context, actor access.Actor, principalID string, write func(context.Context, access.Principal) error) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		owner, home, err := s.IAM.Keep(ctx, actor, principalID)
		if err != nil {
			return err
		}
		return s.Access.Change(ctx, actor, access.Administer, home, func(ctx context.Context) error {
			if err := s.Access.RequireOutranks(ctx, actor, principalID); err != nil {
				return err
			}
			return write(ctx, owner)
		})
	})
}
