package codex

import (
	"context"
	"encoding/json"
	"slices"
)

// thread is Codex's record of a conversation.
type thread struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Cwd    string `json:"cwd"`
	Status struct {
		Type string `json:"type"`
	} `json:"status"`
}

type threadResult struct {
	Thread thread `json:"thread"`
}

// withoutProjectDocs stops Codex from reading AGENTS.md itself, which it does
// only as it loads a thread, and only in part. See [readInstructions].
func withoutProjectDocs() object { return object{"project_doc_max_bytes": 0} }

// openThread subscribes to the thread of a session, starting one if need be.
func (c *connection) openThread(ctx context.Context, session string) (thread, error) {
	// The search is for a substring, so the name is closed at both ends.
	name := "berth:" + session + ":"
	var found struct {
		Data []thread `json:"data"`
	}
	if err := c.call(ctx, "thread/list", object{"searchTerm": name, "useStateDbOnly": true, "limit": 100}, &found); err != nil {
		return thread{}, err
	}
	if i := slices.IndexFunc(found.Data, func(t thread) bool { return t.Name == name }); i >= 0 {
		return c.resumeThread(ctx, found.Data[i])
	}

	var started threadResult
	if err := c.call(ctx, "thread/start", object{"config": withoutProjectDocs()}, &started); err != nil {
		return thread{}, err
	}
	return started.Thread, c.call(ctx, "thread/name/set", object{"threadId": started.Thread.ID, "name": name}, nil)
}

// resumeThread overrides nothing on a thread that is still in memory: Codex
// would load it afresh, and end the commands that it left running.
func (c *connection) resumeThread(ctx context.Context, listed thread) (thread, error) {
	params := object{"threadId": listed.ID, "excludeTurns": true}
	if listed.Status.Type == "notLoaded" {
		var current struct {
			Config struct {
				Model          string          `json:"model"`
				ApprovalPolicy json.RawMessage `json:"approval_policy"`
			} `json:"config"`
		}
		if err := c.call(ctx, "config/read", object{}, &current); err != nil {
			return thread{}, err
		}
		// Left to itself, a thread keeps the model and the approval policy of the
		// version that began it.
		params["model"], params["config"] = current.Config.Model, withoutProjectDocs()
		params["approvalPolicy"] = current.Config.ApprovalPolicy
	}
	var resumed threadResult
	err := c.call(ctx, "thread/resume", params, &resumed)
	return resumed.Thread, err
}
