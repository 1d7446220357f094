package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/workspace/editor"
)

const filePath = agentPath + "/workspace/files/{name}"

// FileParam is the input of a route to a workspace file.
type FileParam struct {
	AgentParam
	Name string `path:"name" doc:"AGENTS.md, SOUL.md, IDENTITY.md or USER.md."`
}

type saveFileRequest struct {
	FileParam
	Body editor.Input
}

func (s *server) workspaceRoutes() {
	one(s, route{pattern: "GET " + filePath, id: "getWorkspaceFile", summary: "Read a workspace file"},
		func(ctx context.Context, actor access.Actor, in *FileParam) (editor.File, error) {
			return s.Files.Read(ctx, actor, in.NamespaceID, in.AgentID, in.Name)
		})

	one(s, route{pattern: "PUT " + filePath, id: "saveWorkspaceFile", summary: "Replace a workspace file"},
		func(ctx context.Context, actor access.Actor, in *saveFileRequest) (editor.File, error) {
			return s.Files.Save(ctx, actor, in.NamespaceID, in.AgentID, in.Name, in.Body)
		})
}
