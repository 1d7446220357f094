package webhook

import (
	"context"
	"math"
	"time"

	"berth/internal/db"
	"berth/internal/naming"
)

const (
	maxAttempts = 10
	maxBackOff  = 30 * time.Minute
	// maxRetryAfter bounds the wait that a receiver can ask for.
	maxRetryAfter = time.Hour
	// maxAge ends a delivery that has spent its time behind others.
	maxAge = 24 * time.Hour
	// kept is how many ended deliveries a webhook remembers.
	kept = 20
)

// Delivery is the sending of one event.
type Delivery struct {
	ID       string `json:"id" doc:"The webhook-id header of each attempt."`
	State    State  `json:"state" enum:"waiting,delivered,failed"`
	Attempts int    `json:"attempts"`
	// Outcome is that of the last attempt.
	Outcome string     `json:"outcome,omitempty"`
	RetryAt *time.Time `json:"retryAt,omitempty"`
	Event   Event      `json:"event"`
}

// State is how far a delivery has come.
type State string

// The states of a delivery.
const (
	Waiting   State = "waiting"
	Delivered State = "delivered"
	Failed    State = "failed"
)

func newDelivery(e Event) Delivery {
	return Delivery{ID: naming.NewID("msg"), State: Waiting, Event: e}
}

// record counts an attempt. The wait before the next one triples each time, from a second.
func (d *Delivery) record(r result) {
	d.Attempts++
	d.Outcome, d.RetryAt = r.outcome, nil
	switch {
	case r.isDelivered:
		d.State = Delivered
	case !r.mayPass || d.Attempts >= maxAttempts:
		d.State = Failed
	default:
		backOff := time.Duration(math.Pow(3, float64(d.Attempts-1))) * time.Second
		d.RetryAt = new(time.Now().Add(max(min(backOff, maxBackOff), min(r.retryAfter, maxRetryAfter))))
	}
}

const selectDeliveries = `SELECT id, state, attempts, outcome, retry_at, event FROM deliveries WHERE namespace_id = ?1`

func scanDelivery(row db.Row) (d Delivery, err error) {
	err = row.Scan(&d.ID, &d.State, &d.Attempts, &d.Outcome, &d.RetryAt, db.JSON(&d.Event))
	return d, err
}

// next returns the zero Delivery if none is waiting.
func (s *Service) next(ctx context.Context, namespaceID string) (Delivery, error) {
	return db.Get(ctx, s.DB, nil, scanDelivery, selectDeliveries+` AND state = 'waiting' ORDER BY position LIMIT 1`, namespaceID)
}

// latest includes the one that is being tried, however many have come since.
func (s *Service) latest(ctx context.Context, namespaceID string) ([]Delivery, error) {
	return db.All(ctx, s.DB, scanDelivery, selectDeliveries+`
		AND (retry_at IS NOT NULL OR position IN (SELECT position FROM deliveries WHERE namespace_id = ?1 ORDER BY position DESC LIMIT ?2))
		ORDER BY position DESC`, namespaceID, kept)
}

// insert does nothing if the webhook has been removed.
func (s *Service) insert(ctx context.Context, d Delivery) error {
	return s.store(ctx, d, `
		INSERT INTO deliveries (id, state, attempts, outcome, retry_at, event, namespace_id)
		SELECT ?1, ?2, ?3, ?4, ?5, ?6, namespace_id FROM webhooks WHERE namespace_id = ?7`, db.JSON(d.Event), d.Event.Data.NamespaceID)
}

func (s *Service) update(ctx context.Context, d Delivery) error {
	return s.store(ctx, d, `UPDATE deliveries SET state = ?2, attempts = ?3, outcome = ?4, retry_at = ?5 WHERE id = ?1`)
}

// store writes d with statement, and forgets the oldest deliveries that have ended.
func (s *Service) store(ctx context.Context, d Delivery, statement string, more ...any) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		if err := s.DB.Exec(ctx, statement, append([]any{d.ID, d.State, d.Attempts, d.Outcome, d.RetryAt}, more...)...); err != nil {
			return err
		}
		return s.DB.Exec(ctx, `
			DELETE FROM deliveries WHERE position IN (
				SELECT position FROM deliveries WHERE namespace_id = ? AND state <> 'waiting' ORDER BY position DESC LIMIT -1 OFFSET ?)`,
			d.Event.Data.NamespaceID, kept)
	})
}
