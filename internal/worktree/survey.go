package worktree

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"berth/internal/keyed"
	"berth/internal/naming"
)

const (
	// PollInterval is how often a live page should ask, to see changes to files.
	PollInterval = 2 * time.Second
	// Between two surveys for live pages, git rests restFactor times as long as it worked.
	restFactor       = 10
	minRest, maxRest = time.Second, 30 * time.Second
	// grace is how long a survey may still be shown once the next is due.
	grace = 5 * PollInterval
)

// Changes is how a worktree differs from its base branch, as that was last fetched.
type Changes struct {
	Files  int `json:"files" doc:"Committed, uncommitted and untracked."`
	Ahead  int `json:"ahead"`
	Behind int `json:"behind"`
	// SwitchedTo is "HEAD" for a worktree that is on no branch.
	SwitchedTo string `json:"switchedTo,omitempty" doc:"The branch that is checked out, if it is not the worktree's own."`
}

// survey is what one command found in all of an Agent's ready worktrees.
type survey struct {
	// due is when a live page gets the next.
	began, due time.Time
	findings   map[string]finding
}

// finding is zero for a worktree that git could not read.
type finding struct {
	isRead, isGone bool
	changes        Changes
}

func (v *survey) card(w Worktree) Card {
	card := Card{Worktree: w}
	switch found := v.findings[w.ID]; {
	case w.State != Ready:
	case found.isGone:
		card.State = Stale
	case found.isRead:
		card.Changes = &found.changes
	}
	return card
}

func (v *survey) covers(worktrees []Worktree) bool {
	return v != nil && !slices.ContainsFunc(worktrees, func(w Worktree) bool {
		_, isKnown := v.findings[w.ID]
		return isReady(w) && !isKnown
	})
}

// surveys lets everyone who looks at an Agent's worktrees share one command.
type surveys struct {
	underWay keyed.Mutex
	// latest holds each Agent's *survey, while it may be shown.
	latest sync.Map
}

func (ss *surveys) last(agentID string) *survey {
	found, _ := ss.latest.Load(agentID)
	last, _ := found.(*survey)
	return last
}

// recentSurvey waits for git only if it has no answer yet. It renews an aging
// one in the background, and the Agent's watchers hear if that differs.
func (s *Service) recentSurvey(ctx context.Context, agentID string, worktrees []Worktree) (*survey, error) {
	last := s.surveys.last(agentID)
	if !last.covers(worktrees) {
		return s.sharedSurvey(ctx, agentID, func(v *survey) bool { return v.covers(worktrees) })
	}
	if time.Now().Before(last.due) {
		return last, nil
	}
	if lasting, _, end, err := s.tasks.begin(context.Background(), agentID); err == nil {
		go func() {
			defer end()
			// A failure is met again by whoever asks once this survey has expired.
			_, _ = s.sharedSurvey(lasting, agentID, func(v *survey) bool { return v != last })
		}()
	}
	return last, nil
}

// surveyNow returns a survey that began after the call.
func (s *Service) surveyNow(ctx context.Context, agentID string, _ []Worktree) (*survey, error) {
	asked := time.Now()
	return s.sharedSurvey(ctx, agentID, func(v *survey) bool { return v.began.After(asked) })
}

// sharedSurvey waits for the survey under way, and makes another unless the latest will do.
func (s *Service) sharedSurvey(ctx context.Context, agentID string, willDo func(*survey) bool) (*survey, error) {
	unlock, err := s.surveys.underWay.Lock(ctx, agentID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	last := s.surveys.last(agentID)
	if last != nil && willDo(last) {
		return last, nil
	}
	next := &survey{began: time.Now()}
	if next.findings, err = s.look(ctx, agentID); err != nil {
		return nil, err
	}
	rest := min(max(restFactor*time.Since(next.began), minRest), maxRest)
	next.due = time.Now().Add(rest)
	s.surveys.latest.Store(agentID, next)
	time.AfterFunc(rest+grace, func() { s.surveys.latest.CompareAndDelete(agentID, next) })
	if last != nil && !maps.Equal(last.findings, next.findings) {
		s.Agents.Changes.Notify(agentID)
	}
	return next, nil
}

// look has a finding for each ready worktree. Git's trouble is no error: the
// cards are still worth showing.
func (s *Service) look(ctx context.Context, agentID string) (map[string]finding, error) {
	worktrees, err := s.LoadAll(ctx, agentID)
	if err != nil {
		return nil, err
	}
	mask, err := s.redactor(ctx, agentID)
	if err != nil {
		return nil, err
	}
	worktrees = slices.DeleteFunc(worktrees, func(w Worktree) bool { return !isReady(w) })
	var args []string
	for _, w := range worktrees {
		args = append(args, w.args()...)
	}
	output, err := s.git(ctx, agentID, lookTimeout, script("survey", args...))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil && !lacksWorkspace(err) {
		s.Log.WarnContext(ctx, "worktrees not read", "agent", agentID, "error", mask.String(err.Error()))
	}
	said, findings := fields{output}, map[string]finding{}
	for _, w := range worktrees {
		verdict := said.next()
		found := finding{isRead: verdict == "read", isGone: verdict == "gone" || lacksWorkspace(err)}
		if found.isRead {
			found.changes = Changes{Files: said.number(), Ahead: said.number(), Behind: said.number()}
			if on := said.next(); on != w.Branch {
				found.changes.SwitchedTo = naming.Shorten(mask.String(printable(on)), naming.MaxLength)
			}
		}
		findings[w.ID] = found
	}
	return findings, nil
}
