package manager

import (
	"slices"
	"sync"
)

// maxWaiting bounds what one Agent can put before people at once.
const maxWaiting = 10

// waitingRoom holds the calls that wait. None outlives its connection, so none is stored.
type waitingRoom struct {
	// deciding is held while a decision is recorded, so that a call is either
	// decided once or withdrawn. It is taken before mu, which pages need.
	deciding sync.Mutex

	mu      sync.Mutex
	waiters []*waiter
}

type waiter struct {
	Request
	decided chan decision // Has room for the one decision.
}

type decision struct {
	approved bool
	by       string
}

func (room *waitingRoom) add(w *waiter) (hasRoom bool) {
	room.mu.Lock()
	defer room.mu.Unlock()
	others := 0
	for _, other := range room.waiters {
		if other.AgentID == w.AgentID {
			others++
		}
	}
	if others < maxWaiting {
		room.waiters = append(room.waiters, w)
	}
	return others < maxWaiting
}

func (room *waitingRoom) all() (requests []Request) {
	room.mu.Lock()
	defer room.mu.Unlock()
	for _, w := range room.waiters {
		requests = append(requests, w.Request)
	}
	return requests
}

func (room *waitingRoom) in(namespaceID string) []Request {
	return slices.DeleteFunc(room.all(), func(r Request) bool { return r.NamespaceID != namespaceID })
}

// decide delivers d if record returns nil. That is given nil if no such call waits, and must then fail.
func (room *waitingRoom) decide(id string, d decision, record func(*waiter) error) error {
	room.deciding.Lock()
	defer room.deciding.Unlock()
	w := room.find(id)
	if err := record(w); err != nil {
		return err
	}
	room.remove(w)
	w.decided <- d
	return nil
}

// withdraw ends a wait, and returns the decision if there was one.
func (room *waitingRoom) withdraw(w *waiter) (d decision, isDecided bool) {
	room.deciding.Lock()
	defer room.deciding.Unlock()
	room.remove(w)
	select {
	case d = <-w.decided:
		return d, true
	default:
		return d, false
	}
}

func (room *waitingRoom) find(id string) *waiter {
	room.mu.Lock()
	defer room.mu.Unlock()
	if i := slices.IndexFunc(room.waiters, func(w *waiter) bool { return w.ID == id }); i >= 0 {
		return room.waiters[i]
	}
	return nil
}

func (room *waitingRoom) remove(w *waiter) {
	room.mu.Lock()
	defer room.mu.Unlock()
	room.waiters = slices.DeleteFunc(room.waiters, func(other *waiter) bool { return other == w })
}
