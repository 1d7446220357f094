package creation

import (
	"context"
	"errors"
	"time"

	"berth/internal/access"
	"berth/internal/db"
)

// Lifetime is how long a draft is kept after its last change.
const Lifetime = 30 * 24 * time.Hour

// Discard removes one of actor's drafts, and whatever its stages made that
// nothing uses.
func (s *Service) Discard(ctx context.Context, actor access.Actor, namespaceID, id string) error {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return err
	}
	unlock, err := s.busy.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	form, err := s.load(ctx, actor, namespaceID, id)
	if err != nil || form.Finished {
		return err
	}
	if form.JobID() != "" {
		return errProvisioning
	}
	return s.DB.Write(ctx, func(ctx context.Context) error { return s.remove(ctx, form) })
}

// Expire discards the drafts that nobody has touched for their [Lifetime]. It
// unseals none, and one that cannot be removed does not hold up the others.
func (s *Service) Expire(ctx context.Context) error {
	cutoff := time.Now().Add(-Lifetime)
	ids, err := db.All(ctx, s.DB, db.Column[string], `SELECT id FROM drafts WHERE updated_at < ?`, cutoff)
	for _, id := range ids {
		err = errors.Join(err, s.expire(ctx, id, cutoff))
	}
	return err
}

// expire looks at the draft's age again, since its author may have come back.
func (s *Service) expire(ctx context.Context, id string, cutoff time.Time) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		namespaceID, err := db.Get(ctx, s.DB, nil, db.Column[string], `SELECT namespace_id FROM drafts WHERE id = ? AND updated_at < ?`, id, cutoff)
		if err != nil || namespaceID == "" {
			return err
		}
		journal, err := s.journalOf(ctx, id)
		if err != nil {
			return err
		}
		return s.remove(ctx, Form{ID: id, NamespaceID: namespaceID, Journal: journal})
	})
}

func (s *Service) remove(ctx context.Context, form Form) error {
	if err := s.undo(ctx, form, StageSecret); err != nil {
		return err
	}
	return s.DB.Exec(ctx, `DELETE FROM drafts WHERE id = ?`, form.ID)
}
