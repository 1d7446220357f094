package console

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/preset"
	"berth/templates/presets"
	"berth/templates/ui"
)

func (con *Console) mountPresets(g *echo.Group) {
	g.GET("/presets", con.inNamespace(listPresets), con.reading)
	g.GET("/presets/new", con.inNamespace(newPreset))
	g.POST("/presets", con.inNamespace(createPreset))
	g.GET("/presets/:id", con.inNamespace(showPreset))
	g.POST("/presets/:id", con.inNamespace(savePreset))
	g.POST("/presets/:id/access", con.inNamespace(sharePreset))
	g.POST("/presets/:id/delete", con.inNamespace(deletePreset))
	g.POST("/agents/:id/preset", con.inNamespace(saveAsPreset))
}

func listPresets(r *request) error {
	listing, place := r.listing(string(ui.Presets))
	page, err := r.app.Presets.List(r.ctx, r.actor, r.namespaceID, listing.Search, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	return screen(r, presets.List, presets.ListView{
		Listing: listing, Presets: page.Items,
		MayCreate: r.may(access.Create, access.Preset(r.namespaceID, "")), MayUse: r.may(access.Create, access.Agent(r.namespaceID, "")),
	}, nil)
}

func newPreset(r *request) error {
	if err := r.app.Access.Require(r.ctx, r.actor, access.Create, access.Preset(r.namespaceID, "")); err != nil {
		return err
	}
	return r.renderNewPreset(presets.Fields{Template: presets.Example}, nil)
}

func createPreset(r *request) error {
	typed, in := r.postedPreset()
	created, err := r.app.Presets.Create(r.ctx, r.actor, r.namespaceID, in)
	switch {
	case isDenial(err):
		return err
	case err != nil:
		return r.renderNewPreset(typed, err)
	}
	return r.done("Created the Preset “"+created.Name+"”", r.links().Page(presets.Path(created.ID)))
}

func showPreset(r *request) error { return r.renderPreset(nil) }

func sharePreset(r *request) error {
	return r.share(access.Preset(r.namespaceID, r.id()), r.links().Page(presets.Path(r.id())), r.renderPreset)
}

func savePreset(r *request) error {
	typed, in := r.postedPreset()
	// No generation is zero, so anything but a number is refused as stale.
	opened, _ := strconv.Atoi(r.posted(presets.GenerationInput))
	_, refusal := r.app.Presets.Update(r.ctx, r.actor, r.namespaceID, r.id(),
		preset.Patch{ExpectedGeneration: opened, Name: &in.Name, Description: &in.Description, Template: &in.Template})
	switch {
	case refusal == nil:
		return r.done("Saved the Preset", r.links().Page(presets.Path(r.id())))
	case fault.Is(refusal, fault.NotFound):
		return r.renderNewPreset(typed, fault.New(fault.NotFound, "This Preset has been deleted. Your text is below, to create it again"))
	case isDenial(refusal):
		return refusal
	}
	view, err := r.presetEditor(nil)
	if err != nil {
		return err
	}
	// Having been shown the other version, the author may save over that one and no later.
	view.Typed, view.Stale, view.Problems = typed, view.Generation != opened, r.presetProblems(refusal)
	return screen(r, presets.Editor, view, view.Problems)
}

func deletePreset(r *request) error {
	if err := r.app.Presets.Delete(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.done("Deleted the Preset", r.links().Page(string(ui.Presets)))
}

func saveAsPreset(r *request) error {
	name := r.posted(presets.NameInput)
	saved, err := r.app.Presets.FromAgent(r.ctx, r.actor, r.namespaceID, r.id(), strings.TrimSpace(name))
	switch {
	case err == nil:
		return r.done("Created the Preset “"+saved.Name+"”", r.links().Page(presets.Path(saved.ID)))
	case isDenial(err):
		return err
	}
	problems := r.problemsOf(err)
	for i, problem := range problems {
		if problems[i].Field = ""; problem.Field == presets.NameInput {
			problems[i].Field = presets.SaveNameID
		}
	}
	return screen(r, presets.SavePage, presets.SaveView{AgentID: r.id(), Name: name, Problems: problems}, problems)
}

func (r *request) postedPreset() (typed presets.Fields, in preset.Input) {
	typed = presets.Fields{Name: r.posted(presets.NameInput), Description: r.posted(presets.DescriptionInput), Template: r.posted(presets.TemplateInput)}
	return typed, preset.Input{Name: strings.TrimSpace(typed.Name), Description: strings.TrimSpace(typed.Description), Template: json.RawMessage(typed.Template)}
}

// presetProblems puts every problem inside the template at its one field.
func (r *request) presetProblems(refusal error) ui.Problems {
	problems := r.problemsOf(refusal)
	for i, problem := range problems {
		input, _, _ := strings.Cut(problem.Field, "/")
		if problems[i].Field = input; input == presets.GenerationInput {
			problems[i].Field = ""
		}
	}
	return problems
}

func (r *request) renderNewPreset(typed presets.Fields, refusal error) error {
	view := presets.EditorView{Typed: typed, MaySave: true, Problems: r.presetProblems(refusal)}
	return screen(r, presets.Editor, view, view.Problems)
}

func (r *request) renderPreset(shareRefusal error) error {
	view, err := r.presetEditor(shareRefusal)
	if err != nil {
		return err
	}
	return screen(r, presets.Editor, view, view.Holders.Problems)
}

func (r *request) presetEditor(shareRefusal error) (view presets.EditorView, err error) {
	p, err := r.app.Presets.Get(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return view, err
	}
	target, saved := access.Preset(r.namespaceID, p.ID), presets.Fields{Name: p.Name, Description: p.Description}
	if saved.Template, err = p.Template.Indented(); err != nil {
		return view, err
	}
	view = presets.EditorView{
		Preset: p, Saved: saved, Typed: saved, Generation: p.Generation,
		MaySave: r.may(access.Update, target), MayDelete: r.may(access.Delete, target), MayUse: r.may(access.Create, access.Agent(r.namespaceID, "")),
	}
	view.Holders, err = r.holders(target, presets.Path(p.ID), presets.Path(p.ID)+"/access", shareRefusal)
	return view, err
}
