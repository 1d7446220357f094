package webhook

import (
	"context"

	"berth/internal/attention"
	"berth/internal/db"
)

// maxWaiting bounds the backlog of a receiver that is away. An entry beyond it is
// announced once there is room, if it lasts until then.
const maxWaiting = 100

// subscriber is a Namespace that has a webhook.
type subscriber struct {
	namespaceID, name string
	announced         map[string]bool
	waiting           int
}

const selectSubscribers = `
	SELECT id, name,
	       (SELECT json_group_object(entry_id, json('true')) FROM announcements WHERE namespace_id = n.id),
	       (SELECT count(*) FROM deliveries WHERE namespace_id = n.id AND state = 'waiting')
	FROM webhooks CROSS JOIN namespaces AS n ON id = namespace_id WHERE ?1 IN ('', id)`

// subscribers returns the one with that ID, or all if it is empty.
func (s *Service) subscribers(ctx context.Context, namespaceID string) ([]subscriber, error) {
	return db.All(ctx, s.DB, func(row db.Row) (sub subscriber, err error) {
		err = row.Scan(&sub.namespaceID, &sub.name, db.JSON(&sub.announced), &sub.waiting)
		return sub, err
	}, selectSubscribers, namespaceID)
}

// news returns the entries to announce, and the IDs of the announced ones that have ended.
func (sub subscriber) news(survey attention.Survey) (begun []attention.Entry, ended []string) {
	lasts := map[string]bool{}
	for _, e := range survey[sub.namespaceID] {
		if lasts[e.ID] = true; !sub.announced[e.ID] && sub.waiting+len(begun) < maxWaiting {
			begun = append(begun, e)
		}
	}
	for id := range sub.announced {
		if !lasts[id] {
			ended = append(ended, id)
		}
	}
	return begun, ended
}

// Announce queues a delivery for each entry that its webhook has not been given.
// It writes nothing unless something has begun or ended.
func (s *Service) Announce(ctx context.Context, survey attention.Survey) error {
	all, err := s.subscribers(ctx, "")
	for _, sub := range all {
		if begun, ended := sub.news(survey); len(begun)+len(ended) == 0 {
			continue
		}
		if err := s.DB.Write(ctx, func(ctx context.Context) error { return s.announceTo(ctx, sub.namespaceID, survey) }); err != nil {
			return err
		}
	}
	return err
}

// announceTo looks again, since the webhook may have gone or its job ended meanwhile.
func (s *Service) announceTo(ctx context.Context, namespaceID string, survey attention.Survey) error {
	found, err := s.subscribers(ctx, namespaceID)
	if len(found) == 0 {
		return err
	}
	sub := found[0]
	begun, ended := sub.news(survey)
	err = s.DB.Exec(ctx, `DELETE FROM announcements WHERE namespace_id = ? AND entry_id IN (SELECT value FROM json_each(?))`, namespaceID, db.JSON(ended))
	if err != nil {
		return err
	}
	for _, e := range begun {
		if err := s.DB.Exec(ctx, `INSERT INTO announcements (namespace_id, entry_id) VALUES (?, ?)`, namespaceID, e.ID); err != nil {
			return err
		}
		if err := s.insert(ctx, newDelivery(eventOf(e, sub.name))); err != nil {
			return err
		}
	}
	// Whatever was waiting already has a job, which will come to these.
	if len(begun) == 0 || sub.waiting > 0 {
		return nil
	}
	return s.Jobs.Enqueue(ctx, deliverJob, subjectPrefix+namespaceID)
}
