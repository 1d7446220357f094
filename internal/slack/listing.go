package slack

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	slackapi "github.com/slack-go/slack"

	"berth/internal/fault"
)

const (
	// patience is how long after the start of a load a search waits for its end.
	patience    = 3 * time.Second
	loadTimeout = 30 * time.Minute
	maxEntries  = 100_000
	// maxPages leaves room for pages that are short or hold only people who have left.
	maxPages = 5_000
	// maxRetries is how many failures in a row a load that has begun well survives.
	maxRetries = 2
)

// listing is one workspace's people, or its channels.
type listing struct {
	key      key
	started  time.Time
	cancel   context.CancelFunc
	done     chan struct{}
	progress atomic.Pointer[progress]
}

// progress is how far a load has come. It never changes once it is published.
type progress struct {
	entries  []entry
	complete bool
	// limitedUntil is when Slack's rate limit ends, while the load waits for that.
	limitedUntil time.Time
	err          error
}

func newListing(k key, cancel context.CancelFunc) *listing {
	l := &listing{key: k, started: time.Now(), cancel: cancel, done: make(chan struct{})}
	l.progress.Store(&progress{})
	return l
}

// await gives a young load time to end, and returns how far it has come.
func (l *listing) await(ctx context.Context) (*progress, error) {
	select {
	case <-l.done:
	case <-time.After(time.Until(l.started.Add(patience))):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	now := l.progress.Load()
	if len(now.entries) == 0 && !now.limitedUntil.IsZero() {
		return nil, rateLimited(time.Until(now.limitedUntil))
	}
	return now, nil
}

func (l *listing) finish(last progress) {
	l.progress.Store(&last)
	close(l.done)
}

func (l *listing) load(ctx context.Context, pages pager) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	var entries []entry
	for n := 0; n < maxPages && len(entries) <= maxEntries; n++ {
		found, more, err := l.fetch(ctx, pages, entries)
		if err != nil {
			l.finish(progress{err: err})
			return
		}
		if entries = append(entries, found...); !more {
			l.finish(progress{entries: inOrder(entries), complete: true})
			return
		}
		l.progress.Store(&progress{entries: entries})
	}
	l.finish(progress{err: errTooLarge})
}

// fetch gets the page that follows loaded, waiting as long as Slack asks.
func (l *listing) fetch(ctx context.Context, pages pager, loaded []entry) (found []entry, more bool, err error) {
	for retries := 0; ; {
		if found, more, err = pages(ctx); err == nil {
			return found, more, nil
		}
		pause := time.Second
		if limit, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
			pause = max(pause, limit.RetryAfter)
			l.progress.Store(&progress{entries: loaded, limitedUntil: time.Now().Add(pause)})
		} else if err = explain(err, l.key.kind); len(loaded) > 0 && retries < maxRetries && fault.Is(err, fault.DependencyUnavailable) {
			retries++
		} else {
			return nil, false, err
		}
		if sleep(ctx, pause) != nil {
			return nil, false, errInterrupted
		}
	}
}

// inOrder sorts a copy, since searches may still be reading entries.
func inOrder(entries []entry) []entry {
	sorted := slices.Clone(entries)
	slices.SortFunc(sorted, func(a, b entry) int { return cmp.Or(strings.Compare(a.text, b.text), strings.Compare(a.ID, b.ID)) })
	return slices.Compact(sorted)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
