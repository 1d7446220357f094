package local

import (
	"context"
	"time"

	"berth/internal/compute"
)

const (
	// A person is waiting while a runtime starts, so it is probed often: after
	// a hundredth of the time that it has taken so far, within these bounds.
	minStartupInterval = 10 * time.Millisecond
	maxStartupInterval = time.Second

	// toleratedMisses keeps a runtime that is merely busy from looking ill.
	toleratedMisses = 2
)

// watchHealth keeps the phase true until ctx ends. It returns when the process
// first became ready, or the zero time.
func (s *supervisor) watchHealth(ctx context.Context) time.Time {
	for launchedAt := time.Now(); !s.probe(ctx); {
		if !sleep(ctx, min(max(time.Since(launchedAt)/100, minStartupInterval), maxStartupInterval)) {
			return time.Time{}
		}
	}
	readyAt := time.Now()
	s.setPhase(compute.Ready)

	for misses := 0; sleep(ctx, s.options.ProbeInterval); {
		if s.probe(ctx) {
			misses = 0
			s.setPhase(compute.Ready)
		} else if misses++; misses > toleratedMisses && ctx.Err() == nil {
			s.setPhase(compute.Unhealthy)
		}
	}
	return readyAt
}

func (s *supervisor) probe(ctx context.Context) bool {
	for _, p := range s.programs {
		if !compute.IsReady(ctx, p.port, p.ReadyPath) {
			return false
		}
	}
	return true
}
