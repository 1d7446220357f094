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

// Keys remembers the result of each request that came with a key.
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
	if len(key) > maxKeyLength {
		return result, fault.New(fault.InvalidRequest, "Idempotency-Key must be %d characters or fewer", maxKeyLength)
	}
	encoded, err := json.Marshal(request)
	if err != nil {
		return result, err
	}
	digest := k.Sealer.Digest(string(encoded))

	err = k.DB.Write(ctx, func(ctx context.Context) error {
		var first string
		firstDigest, err := db.Get(ctx, k.DB, nil, func(row db.Row) (digest string, err error) {
			err = row.Scan(&digest, &first)
			return digest, err
		}, `SELECT request_digest, result FROM idempotency_keys WHERE principal_id = ? AND key = ?`, actor.ID, key)
		switch {
		case err != nil:
			return err
		case firstDigest == digest:
			return json.Unmarshal([]byte(first), &result)
		case firstDigest != "":
			return fault.New(fault.ResourceConflict, "This Idempotency-Key was already used for a different request. Send a new key")
		}
		if result, err = create(ctx); err != nil {
			return err
		}
		return k.DB.Exec(ctx, `INSERT INTO idempotency_keys (principal_id, key, request_digest, result, created_at) VALUES (?, ?, ?, ?, ?)`,
			actor.ID, key, digest, db.JSON(result), time.Now())
	})
	return result, err
}

// Expire forgets keys that are more than a day old.
func (k *Keys) Expire(ctx context.Context) error {
	return k.DB.Exec(ctx, `DELETE FROM idempotency_keys WHERE created_at < ?`, time.Now().Add(-retention))
}
