package console

import (
	"cmp"

	"berth/internal/fault"
	"berth/internal/workspace"
	"berth/internal/workspace/editor"
	"berth/templates/agents"
)

func showWorkspace(r *request) error {
	view, err := r.workspace()
	if err != nil {
		return r.followDeletion(err)
	}
	view.Typed, view.Opened = view.File.Content, view.File.Content
	return screen(r, agents.Workspace, view, nil)
}

func saveFile(r *request) error {
	typed, opened := r.posted("content"), r.posted("expectedContent")
	saved, refusal := r.app.Files.Save(r.ctx, r.actor, r.namespaceID, r.id(), r.fileName(), editor.Input{Content: typed, ExpectedContent: &opened})
	switch {
	case refusal == nil:
		return r.done("Saved "+saved.Name, r.links().Agent(r.id(), "/workspace", "file", saved.Name))
	case isDenial(refusal), fault.Is(refusal, fault.AgentDeleting):
		return refusal
	}
	view, err := r.workspace()
	if err != nil {
		return r.followDeletion(err)
	}
	view.Typed, view.Opened, view.Problems = typed, opened, r.problemsOf(refusal)
	// Having been shown the other version, the author may save over that one and no later.
	if view.Stale = view.Unreadable == "" && !view.File.Holds(opened); view.Stale {
		view.Opened = view.File.Content
	}
	return screen(r, agents.Workspace, view, view.Problems)
}

func (r *request) fileName() string { return cmp.Or(r.QueryParam("file"), workspace.Names()[0]) }

// workspace keeps the page up around a file that cannot be read, so that the others stay in reach.
func (r *request) workspace() (view agents.WorkspaceView, err error) {
	if view.Header, err = r.header(); err != nil {
		return view, err
	}
	view.File, err = r.app.Files.Read(r.ctx, r.actor, r.namespaceID, r.id(), r.fileName())
	if err != nil && fault.Ignore(err, fault.ResourceConflict, fault.AgentNotManaged, fault.DependencyUnavailable) == nil {
		view.File, view.Unreadable, err = editor.File{Name: r.fileName()}, fault.From(err).Message, nil
	}
	return view, err
}
