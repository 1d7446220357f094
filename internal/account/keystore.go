package account

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

const selectKeys = `
	SELECT keys.id, principal_id, principals.name, keys.name, iif(issuer_id = 'sys_host', '', issuer_id), expires_at, created_at
	FROM api_keys AS keys JOIN principals ON principals.id = principal_id`

func (k Key) isOf(actor access.Actor) bool {
	return actor.ID != "" && (actor.ID == k.PrincipalID || actor.ID == k.IssuedBy)
}

func (in KeyInput) check() error {
	var lifetimeErr error
	if in.ExpiresIn != nil && (*in.ExpiresIn < 1 || *in.ExpiresIn > maxKeySeconds) {
		lifetimeErr = fault.Invalid("/expiresIn", "A key's lifetime must be between one second and ten years")
	}
	return fault.Join(naming.Check(keyNameLabel, in.Name), lifetimeErr)
}

// expiry is nil for a key that never expires. None outlasts the key that made
// it, or whoever found that one could keep its access for good.
func (in KeyInput) expiry(now time.Time, issuer access.Actor) (at *time.Time) {
	if in.ExpiresIn != nil {
		at = new(now.Add(time.Duration(*in.ExpiresIn) * time.Second))
	}
	if limit := issuer.KeyExpiresAt; !limit.IsZero() && (at == nil || at.After(limit)) {
		return &limit
	}
	return at
}

func (s *Service) addKey(ctx context.Context, issuer access.Actor, principalID string, in KeyInput) (issued IssuedKey, err error) {
	if err := in.check(); err != nil {
		return issued, err
	}
	id, now, value := naming.NewID("key"), time.Now(), newToken(keyPrefix)
	err = s.DB.Exec(ctx, `INSERT INTO api_keys (id, principal_id, issuer_id, name, token_hash, expires_at, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		id, principalID, issuer.ID, in.Name, hashToken(value), in.expiry(now, issuer), now)
	if err != nil {
		return issued, err
	}
	key, err := s.findKey(ctx, id)
	return IssuedKey{key, value}, err
}

// findKey returns the zero Key if there is none.
func (s *Service) findKey(ctx context.Context, id string) (Key, error) {
	return db.Get(ctx, s.DB, nil, scanKey, selectKeys+` WHERE keys.id = ?`, id)
}

func scanKey(row db.Row) (k Key, err error) {
	err = row.Scan(&k.ID, &k.PrincipalID, &k.PrincipalName, &k.Name, &k.IssuedBy, &k.ExpiresAt, &k.CreatedAt)
	return k, err
}
