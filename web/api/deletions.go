package api

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/legacy"
)

const trashPath = namespacePath + "/trash"

// ForceParam is consent to lose work.
type ForceParam struct {
	Force bool `query:"force" doc:"Delete it although uncommitted or unpushed work would be lost."`
}

type agentDeletionRequest struct {
	AgentParam
	ForceParam
	RecordOnly bool `query:"recordOnly" doc:"After AGENT_NOT_MANAGED: leave the directory, and remove only Berth's record."`
}

type worktreeDeletionRequest struct {
	WorktreeParam
	ForceParam
}

type restoreInput struct {
	Name *string `json:"name,omitempty" doc:"If left out, the name that it had."`
}

func (s *server) deletionRoutes() {
	one(s, route{pattern: "GET " + agentPath + "/deletion-preview", id: "previewDeletion", summary: "See what deleting an Agent would do"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) (deletion.Preview, error) {
			return s.Deletions.Preview(ctx, actor, in.NamespaceID, in.AgentID)
		})

	one(s, route{pattern: "DELETE " + agentPath, id: "deleteAgent", summary: "Begin deleting an Agent", status: http.StatusAccepted},
		func(ctx context.Context, actor access.Actor, in *agentDeletionRequest) (agent.Agent, error) {
			return s.Deletions.Confirm(ctx, actor, in.NamespaceID, in.AgentID, deletion.Consent{Force: in.Force, RecordOnly: in.RecordOnly})
		})

	one(s, route{pattern: "GET " + agentPath + "/deletion-status", id: "getDeletion", summary: "Follow a deletion, also once the Agent is gone"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) (deletion.Deletion, error) {
			return s.Deletions.Status(ctx, actor, in.NamespaceID, in.AgentID)
		})

	one(s, route{pattern: "GET " + worktreePath + "/deletion-preview", id: "previewWorktreeDeletion", summary: "See what deleting a worktree would do"},
		func(ctx context.Context, actor access.Actor, in *WorktreeParam) (deletion.WorktreePreview, error) {
			return s.Deletions.PreviewWorktree(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID)
		})

	none(s, route{pattern: "DELETE " + worktreePath, id: "deleteWorktree", summary: "Delete a worktree, and wait until that is verified"},
		func(ctx context.Context, actor access.Actor, in *worktreeDeletionRequest) error {
			return s.Deletions.DeleteWorktree(ctx, actor, in.NamespaceID, in.AgentID, in.WorktreeID, in.Force)
		})

	one(s, route{pattern: "GET /openclaw-home", id: "getOpenClawHome", summary: "List the agents that are run by hand"},
		func(ctx context.Context, actor access.Actor, _ *struct{}) (legacy.Home, error) {
			return s.Legacy.Get(ctx, actor)
		})
}

func (s *server) trashRoutes() {
	list(s, route{pattern: "GET " + trashPath, id: "listTrash", summary: "List deleted Agents"},
		func(ctx context.Context, actor access.Actor, in *namespaceListRequest) (db.Page[deletion.Trashed], error) {
			return s.Deletions.Trash(ctx, actor, in.NamespaceID, in.page())
		})

	one(s, route{pattern: "POST " + trashPath + "/{agentId}/restore", id: "restoreAgent", summary: "Restore a deleted Agent, stopped"},
		func(ctx context.Context, actor access.Actor, in *agentRequest[*restoreInput]) (deletion.Restored, error) {
			return s.Deletions.Restore(ctx, actor, in.NamespaceID, in.AgentID, in.Body.Name)
		})

	one(s, route{pattern: "DELETE " + trashPath + "/{agentId}", id: "purgeAgent", summary: "Begin deleting an Agent permanently", status: http.StatusAccepted},
		func(ctx context.Context, actor access.Actor, in *AgentParam) (deletion.Trashed, error) {
			return s.Deletions.Purge(ctx, actor, in.NamespaceID, in.AgentID)
		})
}

// supplyBody lets a route whose body is optional be called without one.
func supplyBody(c echo.Context, op *huma.Operation) error {
	if r := c.Request(); op.RequestBody != nil && !op.RequestBody.Required && r.ContentLength == 0 {
		r.Header.Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
		r.Body = io.NopCloser(strings.NewReader("{}"))
	}
	return nil
}
