package account

import (
	"context"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// keyPrefix lets secret scanners, and people, recognise a leaked key.
const keyPrefix = "berth_"

// Key describes an API key without holding it.
type Key struct {
	ID          string     `json:"id"`
	PrincipalID string     `json:"servicePrincipalId"`
	Name        string     `json:"name"`
	ExpiresAt   *time.Time `json:"expiresAt,omitempty"`
	CreatedAt   time.Time  `json:"createdAt"`
}

// IssueAdminKey returns a new API key, for someone with access to the data
// directory. It belongs to a new service principal that administers the
// Installation. With a lifetime of zero it never expires.
func (s *Service) IssueAdminKey(ctx context.Context, name string, lifetime time.Duration) (token string, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		principal, err := s.Access.AddPrincipal(ctx, "sp", name)
		if err != nil {
			return err
		}
		if err := s.Access.Bind(ctx, principal.ID, access.InstallationAdmin, access.Installation()); err != nil {
			return err
		}
		token, err = s.IssueKey(ctx, principal, name, lifetime)
		return err
	})
	return token, err
}

// IssueKey returns a new API key for principal, for someone with access to the
// data directory. It cannot be shown again.
func (s *Service) IssueKey(ctx context.Context, principal access.Actor, name string, lifetime time.Duration) (string, error) {
	if err := naming.Check("Key name", name); err != nil {
		return "", err
	}
	if lifetime < 0 {
		return "", fault.Invalid("/expiresIn", "A key's lifetime must be longer than zero")
	}
	key := Key{ID: naming.NewID("key"), CreatedAt: time.Now()}
	if lifetime > 0 {
		key.ExpiresAt = new(key.CreatedAt.Add(lifetime))
	}
	token := newToken(keyPrefix)
	return token, s.DB.Write(ctx, func(ctx context.Context) error {
		err := s.DB.Exec(ctx, `INSERT INTO api_keys (id, principal_id, name, token_hash, expires_at, created_at) VALUES (?, ?, ?, ?, ?, ?)`,
			key.ID, principal.ID, name, hashToken(token), key.ExpiresAt, key.CreatedAt)
		if err != nil {
			return err
		}
		return s.record(ctx, host, "create", "api_key", access.Actor{ID: key.ID, Name: name}, audit.Succeeded)
	})
}

var errUnknownKey = fault.New(fault.Unauthenticated, "This API key is unknown, expired or revoked. Run “berth admin key” on the server for a new one")

// KeyActor returns the owner of an API key.
func (s *Service) KeyActor(ctx context.Context, token string) (access.Actor, error) {
	return db.Get(ctx, s.DB, errUnknownKey, scanActor, `
		SELECT principals.id, principals.name FROM api_keys JOIN principals ON principals.id = principal_id
		WHERE token_hash = ? AND (expires_at IS NULL OR expires_at > ?)`, hashToken(strings.TrimSpace(token)), time.Now())
}

// ListKeys describes every API key to an administrator.
func (s *Service) ListKeys(ctx context.Context, actor access.Actor, r db.Range) (db.Page[Key], error) {
	if err := s.Access.Require(ctx, actor, access.Administer, access.Installation()); err != nil {
		return db.Page[Key]{}, err
	}
	return db.Paged(ctx, s.DB, r, func(row db.Row) (k Key, err error) {
		err = row.Scan(&k.ID, &k.PrincipalID, &k.Name, &k.ExpiresAt, &k.CreatedAt)
		return k, err
	}, func(k Key) string { return k.ID }, `SELECT id, principal_id, name, expires_at, created_at FROM api_keys WHERE id > :after ORDER BY id LIMIT :limit`)
}

// RevokeKey ends an API key at once.
func (s *Service) RevokeKey(ctx context.Context, actor access.Actor, id string) error {
	return s.Access.Change(ctx, actor, access.Administer, access.Resource{Kind: access.KindInstallation, ID: id}, func(ctx context.Context) error {
		revoked, err := s.DB.Changed(ctx, `DELETE FROM api_keys WHERE id = ?`, id)
		if err == nil && !revoked {
			return fault.New(fault.NotFound, "There is no such API key. It may have been revoked")
		}
		return err
	})
}
