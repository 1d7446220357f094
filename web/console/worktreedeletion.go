package console

import (
	"berth/internal/deletion"
	"berth/templates/agents"
)

// showWorktreeDeletion is the preview until there is a deletion to follow.
func showWorktreeDeletion(r *request) error {
	record, err := r.worktreeDeletion()
	switch {
	case err != nil:
		return err
	case record.State == deletion.Deleted:
		return r.done("Deleted “"+record.Name+"”. Berth checked that its card, directory and branch are gone", r.links().Agent(r.id(), "/worktrees"))
	case record.State != "":
		return screen(r, agents.WorktreeDeletion, record, nil)
	}
	preview, err := r.app.Deletions.PreviewWorktree(r.ctx, r.actor, r.namespaceID, r.id(), r.Param("worktree"))
	if err != nil {
		return err
	}
	return screen(r, agents.WorktreeDeletionPreview, agents.WorktreePreviewView{WorktreePreview: preview}, nil)
}

func deleteWorktree(r *request) error {
	refusal := r.app.Deletions.RequestWorktree(r.ctx, r.actor, r.namespaceID, r.id(), r.Param("worktree"), r.posted("force") != "")
	if refusal == nil {
		return r.redirect(r.worktreeDeletionLink())
	}
	if !asksForConsent(refusal) {
		return refusal
	}
	preview, err := r.app.Deletions.PreviewWorktree(r.ctx, r.actor, r.namespaceID, r.id(), r.Param("worktree"))
	if err != nil {
		return err
	}
	problems := consentProblems(refusal, "force", "Tick the box to delete the worktree with its uncommitted and unpushed work")
	return refusedScreen(r, agents.WorktreeDeletionPreview, agents.WorktreePreviewView{WorktreePreview: preview, Problems: problems}, refusal)
}

func streamWorktreeDeletion(r *request) error {
	if _, err := r.worktreeDeletion(); err != nil {
		return err
	}
	return r.stream(r.id(), 0, func(live *liveRegions) error {
		record, err := r.worktreeDeletion()
		switch {
		case err != nil:
			return err
		case record.State == deletion.Deleted, record.State == "":
			return moveOn(r.worktreeDeletionLink())
		}
		return live.show(agents.DeletionID, agents.WorktreeDeletionBody(record))
	})
}

func (r *request) worktreeDeletion() (deletion.WorktreeDeletion, error) {
	return r.app.Deletions.WorktreeStatus(r.ctx, r.actor, r.namespaceID, r.id(), r.Param("worktree"))
}

func (r *request) worktreeDeletionLink() string {
	return r.links().Agent(r.id(), agents.WorktreeDeletionPath(r.Param("worktree")))
}
