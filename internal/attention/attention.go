// Package attention finds what waits for a person: failed deploys, crash loops,
// blocked deletions, budgets that are running out, and calls that need approval.
//
// Like an Agent's status, an entry is never stored. Each survey works it out from
// what the other packages record and observe, so it lasts exactly as long as its
// cause, and no operation has to remember to raise or to clear one.
package attention

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/chat"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/manager"
	"berth/internal/usage"
)

// Service holds the operations that read entries.
type Service struct {
	DB        *db.DB
	Access    *access.Control
	Log       *slog.Logger
	Agents    *agent.Service
	Usage     *usage.Service
	Chats     *chat.Service
	Manager   *manager.Service
	Deletions *deletion.Service
	// LinkTo gives an entry's URL. It is nil where no console is served.
	LinkTo func(Entry) string

	latest atomic.Pointer[Survey]
}

// Survey has the entries of each Namespace, by its ID.
type Survey map[string][]Entry

// List returns the entries that actor may see, the most pressing kind first, and
// how many there are on all pages.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID string, r db.Range) (page db.Page[Entry], total int, err error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return page, 0, err
	}
	survey, err := s.survey(ctx)
	if err != nil {
		return page, 0, err
	}
	entries, err := s.visible(ctx, actor, namespaceID, survey)
	if err != nil {
		return page, 0, err
	}
	page, err = db.PageOf(entries, r, Entry.order)
	return page, len(entries), err
}

// Count is the length of [Service.List] for any page. It goes by the last survey
// of [Service.Watch], refuses nobody, and asks the database nothing while all is well.
func (s *Service) Count(ctx context.Context, actor access.Actor, namespaceID string) (int, error) {
	survey := s.latest.Load()
	if survey == nil {
		return 0, nil
	}
	entries, err := s.visible(ctx, actor, namespaceID, *survey)
	return len(entries), err
}

// Watch hands a survey to announce at each interval, until ctx ends.
func (s *Service) Watch(ctx context.Context, interval time.Duration, announce func(context.Context, Survey) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for wasFailing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		survey, err := s.survey(ctx)
		if err == nil {
			err = announce(ctx, survey)
			s.latest.Store(&survey)
		}
		// The next round is the retry, and one line covers an outage.
		if err != nil && !wasFailing && ctx.Err() == nil {
			s.Log.WarnContext(ctx, "what needs attention is not being announced", "error", err)
		}
		wasFailing = err != nil
	}
}

func (s *Service) survey(ctx context.Context) (Survey, error) {
	var all []Entry
	for _, find := range []func(context.Context) ([]Entry, error){
		s.waitingRequests, s.waitingCalls, s.failedAgents, s.failedProvisionings,
		s.blockedAgents, s.blockedWorktrees, s.blockedPurges, s.strainedBudgets,
	} {
		found, err := find(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, Entry.compare)
	survey := Survey{}
	for _, e := range all {
		if s.LinkTo != nil {
			e.URL = s.LinkTo(e)
		}
		survey[e.NamespaceID] = append(survey[e.NamespaceID], e)
	}
	return survey, nil
}
