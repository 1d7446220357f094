// Package idempotency makes a create safe to send twice.
package idempotency

import (
	"context"
	"encoding/json"
	"time"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/seal"
)

const (
	maxKeyLength = 255
	retention    = 24 * time.Hour
)

// Keys remembers the result of each request that came with a key. Results are
// sealed, because one can be a sign-in link.
type Keys struct {
	DB     *db.DB
	Sealer *seal.Sealer
}

// Once runs create unless actor has already sent the same request with this
// key, in which case it returns the first result. The result commits with what
// create wrote, so a refused request is not remembered. request is anything
// whose JSON form tells two requests apart.
func Once[T any](ctx context.Context, k *Keys, actor access.Actor, key string, request any, create func(context.Context) (T, error)) (result T, err error) {
	if key == "" {
		return create(ctx)
	}
	sent, err := k.attemptOf(actor, key, request)
	if err != nil {
		return result, err
	}
	err = k.DB.Write(ctx, func(ctx context.Context) error {
		if repeated, err := k.recall(ctx, sent, &result); err != nil || repeated {
			return err
		}
		if result, err = create(ctx); err != nil {
			return err
		}
		sealed, err := k.Sealer.SealJSON(sent.id, result)
		if err != nil {
			return err
		}
		return k.DB.Exec(ctx, `INSERT INTO idempotency_keys (id, principal_id, request_digest, sealed_result, created_at) VALUES (?, ?, ?, ?, ?)`,
			sent.id, actor.ID, sent.digest, sealed, time.Now())
	})
	return result, err
}

// OnceRemote is [Once] for a create that waits on another service, and so cannot
// run in a transaction. Two requests that race may both create, though they get
// the same result, so what create makes must expire if it is not used.
func OnceRemote[T any](ctx context.Context, k *Keys, actor access.Actor, key string, request any, create func(context.Context) (T, error)) (result T, err error) {
	if key == "" {
		return create(ctx)
	}
	sent, err := k.attemptOf(actor, key, request)
	if err != nil {
		return result, err
	}
	if repeated, err := k.recall(ctx, sent, &result); err != nil || repeated {
		return result, err
	}
	if result, err = create(ctx); err != nil {
		return result, err
	}
	return Once(ctx, k, actor, key, request, func(context.Context) (T, error) { return result, nil })
}

// attempt is a request that came with a key. Its id stands for the caller and the key.
type attempt struct{ id, digest string }

func (k *Keys) attemptOf(actor access.Actor, key string, request any) (attempt, error) {
	if len(key) > maxKeyLength {
		return attempt{}, fault.New(fault.InvalidRequest, "Idempotency-Key must be %d characters or fewer", maxKeyLength)
	}
	encoded, err := json.Marshal(request)
	return attempt{id: k.idOf(actor, key), digest: k.Sealer.Digest(string(encoded))}, err
}

func (k *Keys) idOf(actor access.Actor, key string) string { return k.Sealer.Digest(actor.ID, key) }

// recall fills in result if the same request has been answered before.
func (k *Keys) recall(ctx context.Context, sent attempt, result any) (repeated bool, err error) {
	var sealed []byte
	digest, err := db.Get(ctx, k.DB, nil, func(row db.Row) (digest string, err error) {
		err = row.Scan(&digest, &sealed)
		return digest, err
	}, `SELECT request_digest, sealed_result FROM idempotency_keys WHERE id = ?`, sent.id)
	switch {
	case err != nil || digest == "":
		return false, err
	case digest != sent.digest:
		return false, fault.New(fault.ResourceConflict, "This Idempotency-Key was already used for a different request. Send a new key")
	}
	first, err := k.Sealer.Open(sent.id, sealed)
	if err != nil {
		return false, err
	}
	return true, json.Unmarshal(first, result)
}

// Forget lets a key be used again, once the work that its request began has been undone.
func (k *Keys) Forget(ctx context.Context, actor access.Actor, key string) error {
	return k.DB.Exec(ctx, `DELETE FROM idempotency_keys WHERE id = ?`, k.idOf(actor, key))
}

// Expire forgets keys that are more than a day old.
func (k *Keys) Expire(ctx context.Context) error {
	return k.DB.Exec(ctx, `DELETE FROM idempotency_keys WHERE created_at < ?`, time.Now().Add(-retention))
}
