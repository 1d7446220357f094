package worktree

import (
	"context"
	"sync"

	"berth/internal/checkout"
	"berth/internal/fault"
)

var (
	errBusy      = fault.New(fault.ResourceConflict, "A script is already running in this worktree. Stop it first")
	errStopped   = fault.New(fault.ResourceConflict, "The worktree was stopped before it was ready")
	errRestarted = fault.New(fault.DependencyUnavailable, "Berth restarted before the worktree was ready. Create it again")
)

// task is work under way outside any request.
type task struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
	output scriptOutput
}

// tasks holds one at a time for each key: a worktree's creation or its run
// script under the worktree's ID, and a survey under the Agent's.
type tasks struct {
	mu       sync.Mutex
	running  map[string]*task
	isClosed bool
}

// begin registers a task. The caller must call end.
func (ts *tasks) begin(ctx context.Context, key string) (_ context.Context, t *task, end func(), err error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	switch {
	case ts.isClosed:
		return nil, nil, nil, errRestarted
	case ts.running[key] != nil:
		return nil, nil, nil, errBusy
	case ts.running == nil:
		ts.running = map[string]*task{}
	}
	t = &task{done: make(chan struct{}), output: scriptOutput{tail: checkout.Tail{Limit: maxScriptOutput}}}
	ctx, t.cancel = context.WithCancelCause(ctx)
	ts.running[key] = t
	return ctx, t, func() {
		ts.mu.Lock()
		defer ts.mu.Unlock()
		delete(ts.running, key)
		t.cancel(nil)
		close(t.done)
	}, nil
}

// find returns nil if there is none.
func (ts *tasks) find(key string) *task {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.running[key]
}

// stop returns once the task of that key, if there is one, has ended.
func (ts *tasks) stop(ctx context.Context, key string) error {
	t := ts.find(key)
	if t == nil {
		return nil
	}
	t.cancel(errStopped)
	select {
	case <-t.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// close ends every task, and refuses later ones.
func (ts *tasks) close() {
	ts.mu.Lock()
	ts.isClosed = true
	ending := make([]*task, 0, len(ts.running))
	for _, t := range ts.running {
		t.cancel(errRestarted)
		ending = append(ending, t)
	}
	ts.mu.Unlock()
	for _, t := range ending {
		<-t.done
	}
}
