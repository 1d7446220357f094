package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/creation"
)

const draftsPath = namespacePath + "/drafts"

type draftRequest struct {
	NamespaceParam
	DraftID string `path:"draftId"`
}

func (s *server) draftRoutes() {
	create(s, route{pattern: "POST " + draftsPath, id: "createDraft", summary: "Store what an Agent that is about to be created will use"},
		func(ctx context.Context, actor access.Actor, in *createRequest[creation.Parts]) (creation.Staged, error) {
			return s.Creations.StageParts(ctx, actor, in.NamespaceID, in.Body)
		})

	none(s, route{pattern: "DELETE " + draftsPath + "/{draftId}", id: "discardDraft", summary: "Discard one of the caller's drafts, and what it stored that nothing uses"},
		func(ctx context.Context, actor access.Actor, in *draftRequest) error {
			return s.Creations.Discard(ctx, actor, in.NamespaceID, in.DraftID)
		})
}
