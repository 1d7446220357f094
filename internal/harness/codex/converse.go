package codex

import (
	"cmp"
	"context"

	"berth/internal/harness"
	"berth/internal/harness/internal/talk"
)

// Converse runs one turn on a connection of its own. If ctx ends first, it
// stops the turn and the session's commands, and returns ctx's error. A new
// turn displaces one of the same session that is still running.
func (h *Harness) Converse(ctx context.Context, to harness.Endpoint, turn harness.Turn, emit func(harness.Event)) error {
	server, err := connect(ctx, to)
	if err != nil {
		return talk.Explain(ctx, err)
	}
	defer server.close()

	threadID, instructions, err := server.prepare(ctx, turn)
	if err != nil {
		return talk.Explain(ctx, err)
	}
	owners, err := server.readOwners(ctx, turn)
	if err != nil {
		return talk.Explain(ctx, err)
	}
	turnID, err := server.startTurn(ctx, threadID, instructions, turn)
	run := newRun(turnID, turn.Servers, emit)
	if err == nil {
		err = server.follow(ctx, run, &asker{
			server: server, turnID: turnID, approve: turn.Approve, owners: owners, withdraw: map[string]context.CancelFunc{},
		})
	}
	if !run.over {
		// A turn outlives its connection, and would go on using the model.
		abort(ctx, to, threadID, turnID)
	}
	return talk.Explain(ctx, err)
}

// follow reads a turn's events until it is over, or something fails.
func (c *connection) follow(ctx context.Context, run *run, questions *asker) error {
	defer questions.close()
	for !run.over {
		event, err := c.next(ctx)
		if err != nil {
			return err
		}
		if err := cmp.Or(questions.apply(ctx, event), run.apply(event)); err != nil {
			return err
		}
	}
	return nil
}

// prepare readies a session's thread for a turn.
func (c *connection) prepare(ctx context.Context, turn harness.Turn) (threadID string, instructions object, err error) {
	thread, err := c.openThread(ctx, turn.Session)
	if err != nil {
		return "", nil, err
	}
	if thread.Status.Type == "active" {
		// Codex would add the message to that turn instead of starting one.
		if err := c.interrupt(ctx, thread.ID, ""); err != nil {
			return "", nil, err
		}
	}
	instructions, err = c.readInstructions(ctx, cmp.Or(turn.Place.Workspace, thread.Cwd), turn.Place.Briefing)
	return thread.ID, instructions, err
}

func (c *connection) startTurn(ctx context.Context, threadID string, instructions object, turn harness.Turn) (string, error) {
	patient, cancel := talk.Lingering(ctx)
	defer cancel()

	var started struct {
		Turn struct {
			ID string `json:"id"`
		} `json:"turn"`
	}
	params := object{
		"threadId":          threadID,
		"input":             []object{{"type": "text", "text": turn.Message}},
		"additionalContext": instructions,
	}
	if turn.Place.Dir != "" {
		params["cwd"] = turn.Place.Dir
	}
	err := c.call(patient, "turn/start", params, &started)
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), talk.StopGrace)
	defer cancel()
	server, err := connect(ctx, to)
	if err != nil {
		return
	}
	defer server.close()
	_ = server.interrupt(ctx, threadID, turnID)
}
