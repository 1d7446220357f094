package webhook

import (
	"context"
	"strings"
	"time"

	"berth/internal/fault"
	"berth/internal/jobs"
)

const (
	deliverJob jobs.Kind = "deliver"
	// subjectPrefix comes before a Namespace's ID, so that no other job for that waits on a receiver.
	subjectPrefix = "webhook of "
	// slackPace is the rate that Slack allows an incoming webhook.
	slackPace = time.Second
)

// Register readies the service for its jobs.
func (s *Service) Register() { s.Jobs.HandleOutbound(deliverJob, s.deliverAll) }

// deliverAll ends only once nothing is waiting. A crash between an attempt and its
// record repeats the attempt, under the same ID.
func (s *Service) deliverAll(ctx context.Context, subject string) error {
	for {
		d, err := s.next(ctx, strings.TrimPrefix(subject, subjectPrefix))
		switch {
		case err != nil || d.ID == "":
			return err
		case time.Since(d.Event.Timestamp) > maxAge:
			d.State, d.Outcome, d.RetryAt = Failed, "It was not delivered within a day", nil
			err = s.update(ctx, d)
		case d.RetryAt != nil && time.Now().Before(*d.RetryAt):
			return jobs.After(time.Until(*d.RetryAt))
		default:
			err = s.attempt(ctx, d)
		}
		if err != nil {
			return err
		}
	}
}

func (s *Service) attempt(ctx context.Context, d Delivery) error {
	namespaceID := d.Event.Data.NamespaceID
	to, err := s.open(ctx, namespaceID)
	if err != nil {
		return fault.Ignore(err, fault.NotFound)
	}
	result, err := s.send(ctx, to, d)
	if err != nil {
		return err
	}
	if d.record(result); d.State == Failed {
		s.Log.WarnContext(ctx, "webhook not delivered", "namespace", namespaceID, "delivery", d.ID, "outcome", d.Outcome)
	}
	if result.isDelivered {
		// Not even a shutdown may make Berth forget that it arrived.
		ctx = context.WithoutCancel(ctx)
	}
	if err := s.update(ctx, d); err != nil || to.format != Slack || !result.isDelivered {
		return err
	}
	return jobs.After(slackPace)
}

// startOver gives the waiting deliveries all their attempts again, beginning now.
func (s *Service) startOver(ctx context.Context, namespaceID string) error {
	isWaiting, err := s.DB.Changed(ctx, `UPDATE deliveries SET attempts = 0, outcome = '', retry_at = NULL WHERE namespace_id = ? AND state = 'waiting'`, namespaceID)
	if err != nil || !isWaiting {
		return err
	}
	s.Jobs.Interrupt(ctx, subjectPrefix+namespaceID)
	return s.Jobs.Enqueue(ctx, deliverJob, subjectPrefix+namespaceID)
}
