package openclaw

import (
	"context"
	"crypto/rand"

	"berth/internal/harness"
	"berth/internal/harness/internal/talk"
)

// Converse runs one turn on a connection of its own. If ctx ends first, it
// stops the turn in the gateway and returns ctx's error. A new turn displaces
// one of the same session that is still running.
func (h *Harness) Converse(ctx context.Context, to harness.Endpoint, turn harness.Turn, emit func(harness.Event)) error {
	gateway, err := connect(ctx, to)
	if err != nil {
		return talk.Explain(ctx, err)
	}
	defer gateway.close()

	run := newRun(rand.Text(), emit)
	sessionKey := "berth:" + turn.Session
	if turn.Place.Dir != "" {
		// For a session that exists, this only confirms its directory.
		if err := gateway.call(ctx, "sessions.create", object{"key": sessionKey, "cwd": turn.Place.Dir}); err != nil {
			return talk.Explain(ctx, err)
		}
	}
	err = send(ctx, gateway, sessionKey, run.id, turn)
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
	return talk.Explain(ctx, err)
}

func send(ctx context.Context, gateway *connection, sessionKey, runID string, turn harness.Turn) error {
	patient, cancel := talk.Lingering(ctx)
	defer cancel()

	params := object{
		"sessionKey":     sessionKey,
		"idempotencyKey": runID,
		"message":        turn.Message,
		"queueMode":      "interrupt",
		// A message such as "/model x" must not alter the deployed version.
		"suppressCommandInterpretation": true,
	}
	if turn.Place.Briefing != "" {
		// The gateway puts it before the message.
		params["systemProvenanceReceipt"] = turn.Place.Briefing
	}
	return gateway.call(patient, "chat.send", params)
}

// abort stops a run if the gateway can still be reached. It connects anew,
// since whatever cut the turn short has closed the turn's own connection.
func abort(ctx context.Context, to harness.Endpoint, sessionKey, runID string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), talk.StopGrace)
	defer cancel()
	gateway, err := connect(ctx, to)
	if err != nil {
		return
	}
	defer gateway.close()
	_ = gateway.call(ctx, "chat.abort", object{"sessionKey": sessionKey, "runId": runID})
}
