package codex

import (
	"context"
	"errors"
	"time"

	"berth/internal/fault"
	"berth/internal/harness"
)

// stopGrace is how long each step of stopping a turn may take.
const stopGrace = 10 * time.Second

// Converse runs one turn on a connection of its own. If ctx ends first, it
// stops the turn and the session's commands, and returns ctx's error. A new
// turn displaces one of the same session that is still running.
func (h *Harness) Converse(ctx context.Context, to harness.Endpoint, turn harness.Turn, emit func(harness.Event)) error {
	server, err := connect(ctx, to)
	if err != nil {
		return explain(ctx, err)
	}
	defer server.close()

	threadID, instructions, err := server.prepare(ctx, turn.Session)
	if err != nil {
		return explain(ctx, err)
	}
	turnID, err := server.startTurn(ctx, threadID, instructions, turn.Message)
	run := newRun(turnID, emit)
	for err == nil && !run.over {
		var event frame
		if event, err = server.next(ctx); err == nil {
			err = run.apply(event)
		}
	}
	if !run.over {
		// A turn outlives its connection, and would go on using the model.
		abort(ctx, to, threadID, turnID)
	}
	return explain(ctx, err)
}

// prepare readies a session's thread for a turn.
func (c *connection) prepare(ctx context.Context, session string) (threadID string, instructions object, err error) {
	thread, err := c.openThread(ctx, session)
	if err != nil {
		return "", nil, err
	}
	if thread.Status.Type == "active" {
		// Codex would add the message to that turn instead of starting one.
		if err := c.interrupt(ctx, thread.ID, ""); err != nil {
			return "", nil, err
		}
	}
	instructions, err = c.readInstructions(ctx, thread.Cwd)
	return thread.ID, instructions, err
}

// startTurn waits a little for Codex's answer even after ctx has ended, because
// an abort that overtook the message would find nothing to stop.
func (c *connection) startTurn(ctx context.Context, threadID string, instructions object, message string) (string, error) {
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()

	var started struct {
		Turn struct {
			ID string `json:"id"`
		} `json:"turn"`
	}
	err := c.call(patient, "turn/start", object{
		"threadId":          threadID,
		"input":             []object{{"type": "text", "text": message}},
		"additionalContext": instructions,
	}, &started)
	return started.Turn.ID, err
}

// interrupt ends a turn, or whichever is running if turnID is empty, and then
// the thread's commands, which Codex would leave running.
func (c *connection) interrupt(ctx context.Context, threadID, turnID string) error {
	// Codex refuses if the turn has just ended by itself.
	err := c.call(ctx, "turn/interrupt", object{"threadId": threadID, "turnId": turnID}, nil)
	if unlessRefused(err) != nil {
		return err
	}
	return c.call(ctx, "thread/backgroundTerminals/clean", object{"threadId": threadID}, nil)
}

// abort stops a turn if Codex can still be reached. It connects anew, since
// whatever cut the turn short has closed the turn's own connection.
func abort(ctx context.Context, to harness.Endpoint, threadID, turnID string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	server, err := connect(ctx, to)
	if err != nil {
		return
	}
	defer server.close()
	_ = server.interrupt(ctx, threadID, turnID)
}

// explain turns whatever ended a turn into what its caller should see.
func explain(ctx context.Context, err error) error {
	if err == nil || fault.Is(err, fault.DependencyUnavailable) {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, refused := errors.AsType[*refusedError](err); refused {
		return unavailable("The Agent did not accept the message. Try again, or deploy it again").Because(err)
	}
	return unavailable("Berth lost contact with the Agent. Check that it is running, then try again").Because(err)
}

func unavailable(message string) *fault.Error {
	return fault.New(fault.DependencyUnavailable, "%s", message)
}
