// Package keyed lets one holder at a time work on each key.
package keyed

import (
	"context"
	"sync"
)

// Mutex is a set of locks that exist only while held. The zero value is ready.
type Mutex struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

// Lock waits until key is free or ctx ends.
func (m *Mutex) Lock(ctx context.Context, key string) (unlock func(), err error) {
	for {
		released, acquired := m.try(key)
		if acquired {
			return func() { m.release(key) }, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (m *Mutex) try(key string) (released <-chan struct{}, acquired bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if holder, taken := m.held[key]; taken {
		return holder, false
	}
	if m.held == nil {
		m.held = map[string]chan struct{}{}
	}
	m.held[key] = make(chan struct{})
	return nil, true
}

func (m *Mutex) release(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.held[key])
	delete(m.held, key)
}
