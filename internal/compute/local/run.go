package local

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"berth/internal/compute/logs"
	"berth/internal/redact"
)

// drainTimeout bounds the wait for the end of a run's output. It is reached
// only if an unsandboxed child escaped its tree with the pipe still open.
const drainTimeout = 5 * time.Second

// run is one life of an Agent's programs.
type run struct {
	launcher
	children []*child
	// whole ends when the first child does, and its cause says how.
	whole context.Context
	end   context.CancelCauseFunc

	recorded chan error
	// memory is the bytes that its processes held when they were last measured.
	memory atomic.Int64
}

// launch starts every program, or leaves none running.
func (l launcher) launch() (*run, error) {
	log, err := l.openLogs()
	if err != nil {
		return nil, err
	}
	r := &run{launcher: l, recorded: make(chan error, 1)}
	r.whole, r.end = context.WithCancelCause(context.Background())
	err = r.startChildren()
	go r.record(log)
	if err != nil {
		return nil, errors.Join(err, killAll(context.Background(), l.processes), r.finishLog())
	}
	return r, nil
}

func (r *run) startChildren() error {
	for _, p := range r.programs {
		started, err := r.startChild(p)
		if err != nil {
			return err
		}
		r.children = append(r.children, started)
	}
	return nil
}

func (r *run) record(log *os.Root) {
	var outputs []io.Reader
	for _, c := range r.children {
		outputs = append(outputs, c.output)
	}
	err := logs.Record(log, redact.New(r.secrets()...), outputs...)
	for _, c := range r.children {
		err = errors.Join(err, c.output.Close())
	}
	r.recorded <- errors.Join(err, log.Close())
}

// terminate asks the programs to exit, and gives them grace to do so. The
// companion is asked last, since the principal may need it to finish its work.
func (r *run) terminate(grace time.Duration) {
	patience, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	for _, c := range r.children {
		c.terminate(patience)
	}
}

// finishLog waits until the output of the ended run is all stored.
func (r *run) finishLog() error {
	for _, c := range r.children {
		_ = c.output.SetReadDeadline(time.Now().Add(drainTimeout)) // Fails only if the recording is over.
	}
	return <-r.recorded
}
