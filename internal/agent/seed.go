package agent

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/workspace"
)

// CreateWithFiles is [Service.Create] for an Agent that brings a workspace. Files
// go by their paths in it, and the caller answers for their names and sizes.
func (s *Service) CreateWithFiles(ctx context.Context, actor access.Actor, namespaceID string, in Input, files workspace.Files) (created Agent, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if created, err = s.Create(ctx, actor, namespaceID, in); err != nil || len(files) == 0 {
			return err
		}
		return s.stageFiles(ctx, created.ID, files)
	})
	return created, err
}

// Seed is [Service.InitialFiles] with those that only an import brings.
func (s *Service) Seed(ctx context.Context, a Agent) (workspace.Files, error) {
	return db.Get(ctx, s.DB, nil, func(row db.Row) (files workspace.Files, err error) {
		err = row.Scan(db.JSON(&files))
		return files, err
	}, `SELECT json_group_object(name, content) FROM initial_files WHERE agent_id = ?`, a.ID)
}
