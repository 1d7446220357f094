package secret

import (
	"context"

	"berth/internal/db"
)

// IssuedAmong returns the IDs of the issued accounts among Secrets that the caller has read.
func (s *Service) IssuedAmong(ctx context.Context, secrets ...Secret) ([]string, error) {
	ids := make([]string, len(secrets))
	for i, each := range secrets {
		ids[i] = each.ID
	}
	return db.All(ctx, s.DB, db.Column[string],
		`SELECT secret_id FROM json_each(?) CROSS JOIN issued_accounts ON secret_id = value`, db.JSON(ids))
}
