package local

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"berth/internal/compute"
)

const maxRestartDelay = time.Minute

// supervisor keeps one Agent's programs alive from a Start to the next Stop.
type supervisor struct {
	launcher
	options Options
	logger  *slog.Logger

	// life ends when the supervisor is told to stop, and done closes once it has.
	life    context.Context
	endLife context.CancelFunc
	done    chan struct{}
	// current is nil between two runs.
	current atomic.Pointer[run]

	mu          sync.Mutex
	observation compute.Observation
}

func newSupervisor(options Options, launcher launcher) *supervisor {
	life, endLife := context.WithCancel(context.Background())
	return &supervisor{
		launcher: launcher,
		options:  options,
		logger:   options.Logger.With(slog.String("agent", launcher.dir.agentID)),
		life:     life,
		endLife:  endLife,
		done:     make(chan struct{}),
	}
}

// start launches the first run itself, so that its caller hears of a failure.
func (s *supervisor) start() error {
	first, err := s.launch()
	if err != nil {
		close(s.done)
		return err
	}
	s.setPhase(compute.Starting)
	go func() {
		defer close(s.done)
		s.keepAlive(first)
		<-s.life.Done() // A crash loop stays on show until it is stopped.
		s.set(compute.Observation{Phase: compute.Absent})
	}()
	return nil
}

func (s *supervisor) stop(ctx context.Context) error {
	s.endLife()
	select {
	case <-s.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// keepAlive returns when the supervisor is told to stop, or gives up.
func (s *supervisor) keepAlive(first *run) {
	ended := s.attend(first)
	delay := s.options.RestartDelay
	for exits := 1; s.life.Err() == nil; exits++ {
		if ended.stable {
			exits, delay = 1, s.options.RestartDelay
		}
		s.logger.Warn("runtime ended", slog.String("how", ended.how), slog.Int("times", exits))
		if exits >= s.options.CrashLimit || ended.survivors {
			s.set(compute.Observation{Phase: compute.CrashLoop, LastExit: ended.how, OutOfMemory: ended.outOfMemory})
			return
		}
		s.set(compute.Observation{Phase: compute.Unhealthy, LastExit: ended.how, OutOfMemory: ended.outOfMemory})
		if !sleep(s.life, delay) {
			return
		}
		delay = min(2*delay, maxRestartDelay)
		ended = s.restart()
	}
}

// ending is what became of one run.
type ending struct {
	how         string
	outOfMemory bool
	// stable is set if it worked for long enough not to be part of a crash loop.
	stable bool
	// survivors is set if a process would not die, so a restart would make two.
	survivors bool
}

func (s *supervisor) restart() ending {
	next, err := s.launch()
	if err != nil {
		s.logger.Error("restart runtime", slog.Any("error", err))
		return ending{how: "could not be started again"}
	}
	return s.attend(next)
}

// attend follows a run until it exits or the supervisor is told to stop. By
// the time it returns, the run's processes are gone and its output is stored.
func (s *supervisor) attend(r *run) ending {
	alive, cancel := context.WithCancel(s.life)
	defer cancel()
	defer context.AfterFunc(r.whole, cancel)()
	s.current.Store(r)
	readyAt := s.watchHealth(alive)
	s.current.Store(nil)
	ended := ending{stable: !readyAt.IsZero() && time.Since(readyAt) >= s.options.StableAfter}

	if exit := context.Cause(r.whole); exit != nil {
		ended.how = exit.Error()
		_, ended.outOfMemory = errors.AsType[overMemory](exit)
	} else {
		r.terminate(s.options.StopGrace)
	}
	if err := killAll(context.Background(), s.processes); err != nil {
		s.logger.Error("end runtime", slog.Any("error", err))
		ended.survivors = true
	}
	if err := r.finishLog(); err != nil {
		s.logger.Warn("store runtime output", slog.Any("error", err))
	}
	return ended
}

func (s *supervisor) observe() compute.Observation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.observation
}

func (s *supervisor) setPhase(phase compute.Phase) {
	next := s.observe()
	next.Phase = phase
	s.set(next)
}

func (s *supervisor) set(next compute.Observation) {
	s.mu.Lock()
	changed := s.observation != next
	s.observation = next
	s.mu.Unlock()
	if changed {
		s.options.OnChange(s.dir.agentID)
	}
}

// sleep reports whether the whole duration passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
