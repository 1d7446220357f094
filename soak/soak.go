// Package soak breaks a busy Berth again and again, and checks its promises from outside.
//
// Berth runs in a process of its own, on a disk of its own. In each round, clients
// work through the API until a fault strikes, and write down what was acknowledged.
// Once the fault is mended and Berth is at rest, what it claims is compared with
// those ledgers, with the disk and with the process table.
package soak

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// patience bounds every wait. It is far more than a loaded machine needs.
	patience = 2 * time.Minute
	// maxSteps bounds what a client does in one round.
	maxSteps = 12
)

// Options are the size of a run. The seed decides what is asked for and which
// faults strike, but not how the machine interleaves them.
type Options struct {
	Seed            uint64
	Faults, Clients int
}

// Report counts what a run did, by kind.
type Report struct {
	Faults, Acknowledged, Repairs tally
}

func (r *Report) String() string {
	return fmt.Sprintf("Faults: %s\nAcknowledged operations: %s\nRepairs that Berth asked for: %s", &r.Faults, &r.Acknowledged, &r.Repairs)
}

// Run injects faults until enough have been felt, and fails t at the first broken promise.
func Run(t *testing.T, options Options) *Report {
	s := newSite(t, options)
	dice := rand.New(rand.NewPCG(options.Seed, 0))
	var deck []fault
	for s.report.Faults.total() < options.Faults {
		if len(deck) == 0 {
			deck = shuffledFaults(dice)
		}
		next := deck[0]
		wasFelt := s.play(next, dice)
		require.Empty(t, s.settle(), "after %d faults with seed %d, the last being %q", s.report.Faults.total(), options.Seed, next.name)
		if !wasFelt {
			continue
		}
		deck = deck[1:]
		if s.report.Faults.add(next.name); s.report.Faults.total()%100 == 0 {
			t.Logf("%d faults, no violation", s.report.Faults.total())
		}
	}
	return s.report
}

// play is one round. It reports whether the fault met any of the clients' work.
func (s *site) play(f fault, dice *rand.Rand) (wasFelt bool) {
	s.fault = f
	round, end := context.WithCancel(s.t.Context())
	defer end()
	began := make(chan struct{}, len(s.clients)*maxSteps)
	var working sync.WaitGroup
	for _, c := range s.clients {
		working.Go(func() { c.work(round, began) })
	}
	// A client may be waiting for a job that cannot end until the fault does.
	idle, giveUp := context.WithTimeout(round, patience/4)
	defer giveUp()
	go func() { working.Wait(); giveUp() }()

	for range 1 + dice.IntN(2*len(s.clients)) {
		select {
		case <-began:
		case <-idle.Done():
		}
	}
	linger(dice, 60*time.Millisecond)
	wasBusy := idle.Err() == nil
	wasFelt = f.strike(idle, s, dice)
	end()
	working.Wait()
	return wasBusy && wasFelt
}

// linger lets up to limit pass, so that a fault finds the work at any of its steps.
func linger(dice *rand.Rand, limit time.Duration) {
	time.Sleep(time.Duration(dice.Int64N(int64(limit))))
}

// until reports whether done came true within the run's patience.
func until(done func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; !done(); pause = min(pause*3/2, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// tally counts by name, for several goroutines.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name]++
}

func (t *tally) total() (sum int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, count := range t.counts {
		sum += count
	}
	return sum
}

func (t *tally) String() string {
	var text strings.Builder
	fmt.Fprint(&text, t.total())
	for _, name := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(&text, "\n%8d  %s", t.counts[name], name)
	}
	return text.String()
}
