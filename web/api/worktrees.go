package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"berth/internal/access"
	"berth/internal/chat"
	"berth/internal/db"
	"berth/internal/idempotency"
	"berth/internal/worktree"
)

const (
	worktreesPath = agentPath + "/worktrees"
	worktreePath  = worktreesPath + "/{worktreeId}"
)

// WorktreeParam is the input of a route beneath a worktree.
type WorktreeParam struct {
	AgentParam
	WorktreeID string `path:"worktreeId"`
}

// worktreeRequest sends a body to a worktree.
type worktreeRequest[Input any] struct {
	WorktreeParam
	Body Input
}

type createWorktreeRequest struct {
	AgentParam
	IdempotencyParam
	Body worktree.Input
}

type worktreePatch struct {
	Section string `json:"section" doc:"A section of the board. A new name makes a new section."`
}

type diffRequest struct {
	WorktreeParam
	Path string `query:"path" doc:"Gives only this file."`
}

type sessionRequest struct {
	WorktreeParam
	Session string `query:"session" required:"true"`
}

func (s *server) worktreeRoutes() {
	list(s, route{pattern: "GET " + worktreesPath, id: "listWorktrees", summary: "List an Agent's worktrees, with their sessions and changes"},
		func(ctx context.Context, actor access.Actor, in *agentListRequest) (db.Page[worktree.Card], error) {
			return s.Worktrees.Page(ctx, actor, in.NamespaceID, in.AgentID, in.page())
		})

	one(s, route{pattern: "POST " + worktreesPath, id: "createWorktree", summary: "Create a worktree, and wait until it is ready", status: http.StatusCreated},
		s.createWorktree)

	one(s, route{pattern: "GET " + worktreePath, id: "getWorktree", summary: "Get a worktree"},
		func(ctx context.Context, actor access.Actor, in *WorktreeParam) (worktree.Card, error) {
			return s.Worktrees.Get(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID)
		})

	one(s, route{pattern: "PATCH " + worktreePath, id: "moveWorktree", summary: "Move a worktree to another section of the board"},
		func(ctx context.Context, actor access.Actor, in *worktreeRequest[worktreePatch]) (worktree.Card, error) {
			if _, err := s.Worktrees.Move(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID, in.Body.Section); err != nil {
				return worktree.Card{}, err
			}
			return s.Worktrees.Get(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID)
		})

	one(s, route{pattern: "GET " + worktreePath + "/diff", id: "getWorktreeDiff", summary: "Get a worktree's changes against its base branch"},
		func(ctx context.Context, actor access.Actor, in *diffRequest) (worktree.Diff, error) {
			return s.Worktrees.Diff(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID, in.Path)
		})

	none(s, route{pattern: "POST " + worktreePath + "/stop", id: "stopWorktree", summary: "Stop a worktree's sessions and scripts"},
		func(ctx context.Context, actor access.Actor, in *WorktreeParam) error {
			return s.Worktrees.Stop(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID)
		})

	none(s, route{pattern: "POST " + worktreePath + "/run-script/start", id: "startRunScript", summary: "Start the repository's run script in a worktree"},
		func(ctx context.Context, actor access.Actor, in *WorktreeParam) error {
			return s.Worktrees.StartScript(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID)
		})

	none(s, route{pattern: "POST " + worktreePath + "/run-script/stop", id: "stopRunScript", summary: "Stop a worktree's run script"},
		func(ctx context.Context, actor access.Actor, in *WorktreeParam) error {
			return s.Worktrees.StopScript(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID)
		})

	s.worktreeSessionRoutes()
}

func (s *server) worktreeSessionRoutes() {
	register(s, s.answering(route{pattern: "POST " + worktreePath + "/chat", id: "promptWorktree", summary: "Send a message to a session in a worktree, or begin one, and get the answer"}),
		func(ctx context.Context, actor access.Actor, in *worktreeRequest[chat.Input]) (*huma.StreamResponse, error) {
			turn, err := s.Worktrees.Prompt(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID, in.Body)
			return s.answerTo(actor, in.AgentParam, turn, func(ctx context.Context, turn chat.Turn, show func(chat.Turn)) (chat.Turn, error) {
				return s.Worktrees.Follow(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID, turn, show)
			}), err
		})

	one(s, route{pattern: "GET " + worktreePath + "/chat", id: "getSessionHistory", summary: "Get the latest turns of a session in a worktree"},
		func(ctx context.Context, actor access.Actor, in *sessionRequest) ([]chat.Turn, error) {
			return s.Worktrees.History(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID, in.Session)
		})

	none(s, route{pattern: "POST " + worktreePath + "/chat/stop", id: "stopSession", summary: "Stop the answer under way in a session"},
		func(ctx context.Context, actor access.Actor, in *worktreeRequest[conversation]) error {
			return s.Worktrees.StopSession(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID, in.Body.Session)
		})
}

// createWorktree keeps only the ID under an Idempotency-Key, since the wait cannot
// be part of a transaction. A repeat joins the wait, and a failure frees the key.
func (s *server) createWorktree(ctx context.Context, actor access.Actor, in *createWorktreeRequest) (worktree.Card, error) {
	id, err := idempotency.Once(ctx, s.Idempotency, actor, in.Key, []any{worktreesPath, in}, func(ctx context.Context) (string, error) {
		return s.Worktrees.Begin(ctx, actor, in.NamespaceID, in.AgentID, in.Body)
	})
	if err != nil {
		return worktree.Card{}, err
	}
	card, err := s.Worktrees.Await(ctx, actor, in.NamespaceID, in.AgentID, id)
	if err != nil && in.Key != "" {
		if attempt, _ := s.Worktrees.Attempt(ctx, actor, in.NamespaceID, in.AgentID, id); attempt.Failure != nil {
			err = cmp.Or(s.Idempotency.Forget(ctx, actor, in.Key), err)
		}
	}
	return card, err
}
