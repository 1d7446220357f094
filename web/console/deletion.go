package console

import (
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/templates/agents"
	"berth/templates/ui"
	"berth/web/wire"
)

func (con *Console) mountDeletions(g *echo.Group) {
	g.GET("/agents/:id/deletion-preview", con.inNamespace(previewDeletion))
	g.POST("/agents/:id/deletion", con.inNamespace(deleteAgent))
	g.GET("/agents/:id/deletion", con.inNamespace(showDeletion))
	g.GET("/agents/:id/deletion/events", con.inNamespace(streamDeletion))

	g.GET("/agents/:id/worktrees/:worktree/deletion", con.inNamespace(showWorktreeDeletion))
	g.POST("/agents/:id/worktrees/:worktree/deletion", con.inNamespace(deleteWorktree))
	g.GET("/agents/:id/worktrees/:worktree/deletion/events", con.inNamespace(streamWorktreeDeletion))

	g.GET(agents.TrashPath, con.inNamespace(listTrash))
	g.GET(agents.TrashPath+"/:id/restore", con.inNamespace(showRestore))
	g.POST(agents.TrashPath+"/:id/restore", con.inNamespace(restoreAgent))
	g.POST(agents.TrashPath+"/:id/purge", con.inNamespace(purgeAgent))
}

func previewDeletion(r *request) error {
	preview, err := r.app.Deletions.Preview(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return err
	}
	if preview.Begun && !preview.NotManaged {
		return r.redirect(r.links().Agent(r.id(), "/deletion"))
	}
	return screen(r, agents.DeletionPreview, agents.PreviewView{Preview: preview}, nil)
}

func deleteAgent(r *request) error {
	consent := deletion.Consent{Name: strings.TrimSpace(r.posted("name")), RecordOnly: r.posted("recordOnly") != ""}
	_, refusal := r.app.Deletions.Confirm(r.ctx, r.actor, r.namespaceID, r.id(), consent)
	if refusal == nil {
		return r.redirect(r.links().Agent(r.id(), "/deletion", "draft", r.QueryParam("draft")))
	}
	if !asksForConsent(refusal) {
		return refusal
	}
	preview, err := r.app.Deletions.Preview(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return err
	}
	view := agents.PreviewView{Preview: preview, Typed: r.posted("name")}
	if !preview.NotManaged {
		view.Problems = consentProblems(refusal, "name", "Type the Agent's name to delete it with its uncommitted and unpushed work")
	}
	return refusedScreen(r, agents.DeletionPreview, view, refusal)
}

// asksForConsent reports whether a deletion was refused for something that its preview offers.
func asksForConsent(refusal error) bool { return len(fault.From(refusal).Details) > 0 }

// consentProblems puts the refusal to lose work at the input that stands for "force".
func consentProblems(refusal error, input, message string) ui.Problems {
	if slices.ContainsFunc(fault.From(refusal).Details, func(d fault.Detail) bool { return d.Path == deletion.ForcePath }) {
		return ui.Problems{{Field: input, Message: message}}
	}
	problems := ui.ProblemsOf(refusal)
	if problems[0].Field != input {
		problems[0].Field = ""
	}
	return problems
}

// refusedScreen renders a page with the status that the API gives the same refusal.
func refusedScreen[View any](r *request, page func(ui.Frame, View) templ.Component, view View, refusal error) error {
	if fault.Is(refusal, fault.InvalidRequest) {
		return screen(r, page, view, ui.ProblemsOf(refusal))
	}
	frame, err := r.frame()
	if err != nil {
		return err
	}
	return r.render(wire.Status(fault.From(refusal).Code), page(frame, view))
}

func showDeletion(r *request) error {
	view, err := r.deletion()
	if err != nil {
		return err
	}
	if view.State == deletion.Deleted && view.DraftID != "" {
		return r.done("Removed “"+view.Name+"”. Its settings are below, and its name is free", r.links().Draft(view.DraftID))
	}
	return screen(r, agents.Deletion, view, nil)
}

func streamDeletion(r *request) error {
	return r.streamAgent(0, func(live *liveRegions) error {
		view, err := r.deletion()
		switch {
		case fault.Is(err, fault.NotFound): // It has been restored.
			return moveOn(r.links().Agent(r.id(), ""))
		case err != nil:
			return err
		case view.State == deletion.Deleted && view.DraftID != "":
			return moveOn(r.links().Agent(r.id(), "/deletion", "draft", view.DraftID))
		}
		return live.show(agents.DeletionID, agents.DeletionBody(view))
	})
}

// deletion loads a deletion's page. The draft, if any, is the form that a roll
// back reopens once the name is free.
func (r *request) deletion() (agents.DeletionView, error) {
	record, err := r.app.Deletions.Status(r.ctx, r.actor, r.namespaceID, r.id())
	return agents.DeletionView{
		Deletion: record, DraftID: r.QueryParam("draft"),
		MayRetry: r.may(access.Delete, access.Agent(r.namespaceID, r.id())),
	}, err
}
