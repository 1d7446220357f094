// Package webhook tells a Namespace's webhook what needs attention there.
//
// Each new entry of a survey becomes a stored delivery, in the transaction that
// marks it as announced. A job sends a Namespace's deliveries in order, so a slow
// receiver costs one worker, and those workers do nothing else.
//
// The URL is a credential. Errors of net/http repeat it and a receiver may echo
// it, so neither is ever stored, logged or returned: outcomes are in Berth's words.
package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"log/slog"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/connection"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/jobs"
	"berth/internal/seal"
)

// Service holds the operations on webhooks. They are for someone who administers
// the Namespace and may read all its Agents, as a receiver then can.
type Service struct {
	DB          *db.DB
	Access      *access.Control
	Sealer      *seal.Sealer
	Jobs        *jobs.Queue
	Log         *slog.Logger
	Connections *connection.Service
}

// Webhook is what may be known of one, which leaves out its URL and its key.
type Webhook struct {
	Format      Format    `json:"format" enum:"json,slack"`
	SavedByName string    `json:"savedByName"`
	SavedAt     time.Time `json:"savedAt"`
	// Deliveries are the latest, newest first.
	Deliveries []Delivery `json:"deliveries"`
}

// Saved is a webhook that has just been saved.
type Saved struct {
	Webhook
	SigningKey string `json:"signingKey,omitempty" doc:"Shown only here. Slack's format has none."`
}

// endpoint is where deliveries go. Its exported fields are sealed.
type endpoint struct {
	URL        string `json:"url"`
	SigningKey string `json:"signingKey"`

	format  Format
	savedBy string
}

// ErrNone is the answer for a Namespace that exists and has no webhook.
var ErrNone error = fault.New(fault.NotFound, "This Namespace has no webhook")

// Get returns a Namespace's webhook.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID string) (Webhook, error) {
	if err := s.authorize(ctx, actor, namespaceID); err != nil {
		return Webhook{}, err
	}
	return s.find(ctx, namespaceID)
}

// Save sets or replaces a Namespace's webhook, with a new signing key. Deliveries
// that are waiting go to the new address at once.
func (s *Service) Save(ctx context.Context, actor access.Actor, namespaceID string, in Input) (saved Saved, err error) {
	if err := s.authorize(ctx, actor, namespaceID); err != nil {
		return saved, err
	}
	if in, err = in.normalize(); err != nil {
		return saved, err
	}
	// It may wait on the network, so it comes before the transaction.
	if err := s.Connections.PermitTyped(ctx, actor, urlPath, in.URL); err != nil {
		return saved, err
	}
	to := endpoint{URL: in.URL}
	if in.Format == JSON {
		to.SigningKey = newSigningKey()
	}
	sealed, err := s.Sealer.SealJSON(namespaceID, to)
	if err != nil {
		return saved, err
	}
	err = s.change(ctx, actor, namespaceID, "set-webhook", in.Format.Label(), func(ctx context.Context) error {
		err := s.DB.Exec(ctx, `
			INSERT INTO webhooks (namespace_id, format, saved_by, saved_at, sealed_endpoint) VALUES (?1, ?2, ?3, ?4, ?5)
			ON CONFLICT DO UPDATE SET format = ?2, saved_by = ?3, saved_at = ?4, sealed_endpoint = ?5`,
			namespaceID, in.Format, actor.ID, time.Now(), sealed)
		if err != nil {
			return err
		}
		if err := s.startOver(ctx, namespaceID); err != nil {
			return err
		}
		saved.SigningKey = to.SigningKey
		saved.Webhook, err = s.find(ctx, namespaceID)
		return err
	})
	return saved, err
}

// Remove deletes a Namespace's webhook with its deliveries, if it has one.
func (s *Service) Remove(ctx context.Context, actor access.Actor, namespaceID string) error {
	return s.change(ctx, actor, namespaceID, "remove-webhook", "", func(ctx context.Context) error {
		s.Jobs.Interrupt(ctx, subjectPrefix+namespaceID)
		return s.DB.Exec(ctx, `DELETE FROM webhooks WHERE namespace_id = ?`, namespaceID)
	})
}

// Test makes one attempt to send a test event, ahead of whatever is waiting. A
// receiver's failure is not an error, but the state of the delivery.
func (s *Service) Test(ctx context.Context, actor access.Actor, namespaceID string) (d Delivery, err error) {
	if err := s.authorize(ctx, actor, namespaceID); err != nil {
		return d, err
	}
	var to endpoint
	err = s.change(ctx, actor, namespaceID, "test-webhook", "", func(ctx context.Context) error {
		if to, err = s.open(ctx, namespaceID); err != nil {
			return err
		}
		name, err := s.Access.NameOf(ctx, access.Namespace(namespaceID))
		d = newDelivery(testEvent(namespaceID, name))
		return err
	})
	if err != nil {
		return d, err
	}
	result, err := s.send(ctx, to, d)
	if err != nil {
		return d, err
	}
	result.mayPass = false
	d.record(result)
	return d, s.insert(ctx, d)
}

func (s *Service) authorize(ctx context.Context, actor access.Actor, namespaceID string) error {
	if err := s.Access.Require(ctx, actor, access.Administer, access.Namespace(namespaceID)); err != nil {
		return err
	}
	return s.Access.Require(ctx, actor, access.Read, access.Agent(namespaceID, ""))
}

func (s *Service) change(ctx context.Context, actor access.Actor, namespaceID, action, detail string, write func(context.Context) error) error {
	return s.Access.Change(ctx, actor, access.Administer, access.Namespace(namespaceID), func(ctx context.Context) error {
		audit.Describe(ctx, action, detail)
		return write(ctx)
	})
}

func (s *Service) find(ctx context.Context, namespaceID string) (Webhook, error) {
	w, err := db.Get(ctx, s.DB, ErrNone, func(row db.Row) (w Webhook, err error) {
		err = row.Scan(&w.Format, &w.SavedByName, &w.SavedAt)
		return w, err
	}, `SELECT format, coalesce((SELECT name FROM principals WHERE id = saved_by), ''), saved_at FROM webhooks WHERE namespace_id = ?`, namespaceID)
	if err != nil {
		return w, err
	}
	w.Deliveries, err = s.latest(ctx, namespaceID)
	return w, err
}

func (s *Service) open(ctx context.Context, namespaceID string) (endpoint, error) {
	return db.Get(ctx, s.DB, ErrNone, func(row db.Row) (to endpoint, err error) {
		var sealed []byte
		if err = row.Scan(&to.format, &to.savedBy, &sealed); err == nil {
			err = s.Sealer.OpenJSON(namespaceID, sealed, &to)
		}
		return to, err
	}, `SELECT format, saved_by, sealed_endpoint FROM webhooks WHERE namespace_id = ?`, namespaceID)
}

// newSigningKey is in the form that the Standard Webhooks libraries take.
func newSigningKey() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}
