package creation

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"berth/internal/catalog"
	"berth/internal/plugin"
)

const (
	// maxShelves bounds memory. A draft whose shelf has gone loads it again.
	maxShelves = 64
	maxDetails = 32
	// briefWait is how long a page waits for an upstream before it says "loading".
	briefWait = 700 * time.Millisecond
)

// fetch is an upstream call that goes on by itself, so that no page waits long for it.
type fetch[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func begin[T any](ctx context.Context, call func(context.Context) (T, error)) *fetch[T] {
	f := &fetch[T]{done: make(chan struct{})}
	go func() {
		defer close(f.done)
		f.value, f.err = call(context.WithoutCancel(ctx))
	}()
	select {
	case <-f.done:
	case <-time.After(briefWait):
	}
	return f
}

func (f *fetch[T]) isDone() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// shelf is what has been loaded for one draft's plugins dialog. It holds no token.
// A change of scope replaces it, so a late reply lands where nobody looks.
type shelf struct {
	sync.Mutex
	scope  string
	hosted []listed
	// cursor continues after hosted, and page is the latest call for more.
	cursor  string
	page    *fetch[catalog.Page]
	shelved bool
	details map[string]*fetch[plugin.Entry]
}

// shelves holds each draft's shelf. Its zero value is ready.
type shelves struct {
	mu      sync.Mutex
	byDraft *lru.Cache[string, *shelf]
}

func (s *shelves) of(draftID, scope string) *shelf {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byDraft == nil {
		s.byDraft, _ = lru.New[string, *shelf](maxShelves) // It fails only for a size below 1.
	}
	found, _ := s.byDraft.Get(draftID)
	if found == nil || found.scope != scope {
		found = &shelf{scope: scope, details: map[string]*fetch[plugin.Entry]{}}
		s.byDraft.Add(draftID, found)
	}
	return found
}

// collect shelves the latest page if it has arrived, and says how that call stands.
func (s *shelf) collect() Load {
	switch {
	case !s.page.isDone():
		return Load{Pending: true}
	case s.page.err != nil:
		return Load{Failure: s.page.err}
	case !s.shelved:
		s.hosted, s.cursor, s.shelved = append(s.hosted, searchable(s.page.value.Plugins)...), s.page.value.NextCursor, true
	}
	return Load{}
}
