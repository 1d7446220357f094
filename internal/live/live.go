// Package live wakes whoever is watching something when it changes.
//
// A signal carries no data: the watcher reads the current state itself, with
// its own permissions. So signals may merge, and none is ever out of date.
package live

import (
	"context"
	"sync"
)

// Hub routes signals by topic, such as an Agent's ID. The zero value is ready.
type Hub struct {
	mu       sync.Mutex
	watchers map[string]map[chan struct{}]bool
}

// Watch returns a channel that is signalled after each later change of topic.
// Call it before reading the state, so that no change falls in between.
func (h *Hub) Watch(topic string) (changed <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watchers == nil {
		h.watchers = map[string]map[chan struct{}]bool{}
	}
	if h.watchers[topic] == nil {
		h.watchers[topic] = map[chan struct{}]bool{}
	}
	h.watchers[topic][signal] = true
	return signal, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.watchers[topic], signal)
		if len(h.watchers[topic]) == 0 {
			delete(h.watchers, topic)
		}
	}
}

// Notify signals the watchers of topic without waiting for them.
func (h *Hub) Notify(topic string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for signal := range h.watchers[topic] {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

// Until calls check now and after each change of subject, until it reports that
// it is done or fails.
func (h *Hub) Until(ctx context.Context, subject string, check func() (done bool, err error)) error {
	changed, stop := h.Watch(subject)
	defer stop()
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
