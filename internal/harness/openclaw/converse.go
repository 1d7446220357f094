package openclaw

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"berth/internal/fault"
	"berth/internal/harness"
)

// stopGrace is how long each step of stopping a turn may take.
const stopGrace = 10 * time.Second

// Converse runs one turn on a connection of its own. If ctx ends first, it
// stops the turn in the gateway and returns ctx's error. A new turn displaces
// one of the same session that is still running.
func (h *Harness) Converse(ctx context.Context, to harness.Endpoint, turn harness.Turn, emit func(harness.Event)) error {
	gateway, err := connect(ctx, to)
	if err != nil {
		return explain(ctx, err)
	}
	defer gateway.close()

	run := newRun(rand.Text(), emit)
	sessionKey := "berth:" + turn.Session
	err = send(ctx, gateway, sessionKey, run.id, turn.Message)
	for err == nil && !run.over {
		var event frame
		if event, err = gateway.next(ctx); err == nil {
			err = run.apply(event)
		}
	}
	if !run.over {
		// A run outlives its connection, and would go on using the model.
		abort(ctx, to, sessionKey, run.id)
	}
	return explain(ctx, err)
}

// send waits a little for the gateway's answer even after ctx has ended,
// because an abort that overtook the message would find nothing to stop.
func send(ctx context.Context, gateway *connection, sessionKey, runID, message string) error {
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()

	return gateway.call(patient, "chat.send", object{
		"sessionKey":     sessionKey,
		"idempotencyKey": runID,
		"message":        message,
		"queueMode":      "interrupt",
		// A message such as "/model x" must not alter the deployed version.
		"suppressCommandInterpretation": true,
	})
}

// abort stops a run if the gateway can still be reached. It connects anew,
// since whatever cut the turn short has closed the turn's own connection.
func abort(ctx context.Context, to harness.Endpoint, sessionKey, runID string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	gateway, err := connect(ctx, to)
	if err != nil {
		return
	}
	defer gateway.close()
	_ = gateway.call(ctx, "chat.abort", object{"sessionKey": sessionKey, "runId": runID})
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
