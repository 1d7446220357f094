package idempotency

import (
	"context"

	"berth/internal/access"
)

// Forget lets a key be used again, once the work that its request began has been undone.
func (k *Keys) Forget(ctx context.Context, actor access.Actor, key string) error {
	return k.DB.Exec(ctx, `DELETE FROM idempotency_keys WHERE principal_id = ? AND key = ?`, actor.ID, key)
}
