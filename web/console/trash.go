package console

import (
	"strings"

	"berth/internal/access"
	"berth/internal/naming"
	"berth/templates/agents"
)

// maxDroppedText keeps a flash within its cookie.
const maxDroppedText = 300

func listTrash(r *request) error {
	listing, place := r.listing(agents.TrashPath)
	page, err := r.app.Deletions.Trash(r.ctx, r.actor, r.namespaceID, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	return screen(r, agents.Trash, agents.TrashView{Listing: listing, Trashed: page.Items, Held: r.held(access.Namespace(r.namespaceID))}, nil)
}

func showRestore(r *request) error {
	found, err := r.app.Deletions.Restorable(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return err
	}
	return screen(r, agents.Restore, agents.RestoreView{Restorable: found, Typed: found.Name}, nil)
}

func restoreAgent(r *request) error {
	found, err := r.app.Deletions.Restorable(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return err
	}
	restored, refusal := r.app.Deletions.Restore(r.ctx, r.actor, r.namespaceID, r.id(), new(strings.TrimSpace(r.posted("name"))))
	if refusal != nil {
		view := agents.RestoreView{Restorable: found, Typed: r.posted("name"), Problems: r.problemsOf(refusal)}
		for i, problem := range view.Problems {
			if problem.Field != "name" {
				view.Problems[i].Field = ""
			}
		}
		return screen(r, agents.Restore, view, view.Problems)
	}
	message := "Restored “" + restored.Name + "”"
	if len(restored.Dropped) > 0 {
		message += " without " + naming.Shorten(strings.Join(restored.Dropped, ", "), maxDroppedText)
	}
	return r.done(message+". It does not run until you deploy it", r.links().Agent(restored.ID, ""))
}

func purgeAgent(r *request) error {
	if _, err := r.app.Deletions.Purge(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.redirect(r.links().Page(agents.TrashPath))
}
