package console

import (
	"net/http"
	"strconv"
	"strings"

	"berth/internal/configuration"
	"berth/internal/creation"
	"berth/internal/db"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/templates/create"
)

// panel is the part of the form that the request is for.
func (r *request) panel() create.Panel {
	if r.QueryParam("preset") != "" {
		return create.PresetPanel
	}
	if named := create.Panel(r.QueryParam("panel")); named == create.PluginsPanel || named == create.SlackPanel {
		return named
	}
	return ""
}

// showStart offers the Presets. Someone who may not read them still gets the empty form.
func (r *request) showStart(draftID string) error {
	if id := r.QueryParam("preset"); id != "" {
		return r.redirect(create.ChooserURL(r.links(), draftID, id))
	}
	presets, err := r.app.Presets.List(r.ctx, r.actor, r.namespaceID, "", db.Range{Limit: pageSize})
	if fault.Ignore(err, fault.Forbidden) != nil {
		r.app.Log.WarnContext(r.ctx, "Presets not listed", "error", err)
	}
	frame, err := r.frame()
	if err != nil {
		return err
	}
	return r.render(http.StatusOK, create.Start(frame, draftID, presets))
}

// dialogAction is what a button of the plugins dialog does to the draft, if anything.
func dialogAction(button create.Button, argument string) draft.Action {
	switch button {
	case create.ShowTab:
		if argument == draft.Configured.Label() {
			return draft.ShowTab(draft.Configured)
		}
		return draft.ShowTab(draft.Available)
	case create.ShowPage:
		page, _ := strconv.Atoi(argument)
		return draft.ShowPage(page)
	case create.ShowPlugin:
		return draft.ShowPlugin(argument)
	case create.ToggleTool:
		return draft.ToggleTool(argument)
	case create.AddPlugin:
		return draft.AddPlugin{ID: argument}
	case create.RemovePlugin:
		return draft.RemovePlugin{ID: argument}
	default:
		return nil
	}
}

func toggleSlackID(argument string) creation.Command {
	kind, id, _ := strings.Cut(argument, ":")
	return creation.Apply{Action: draft.ToggleSlackID{Kind: configuration.SlackKind(kind), ID: id}}
}

var wants = map[create.Button]creation.Want{create.LoadMore: creation.WantMore, create.LoadDetails: creation.WantDetailsAgain}

// loadPanel reads what the view's panel shows besides the draft.
func (r *request) loadPanel(view *create.View) (err error) {
	switch view.Panel {
	case create.PluginsPanel:
		if !view.ClosesPanel() {
			view.Catalogue, err = r.app.Creations.Catalogue(r.ctx, r.actor, view.Outcome, wants[view.Pressed])
		}
	case create.SlackPanel:
		view.SlackLists = map[configuration.SlackKind]creation.SlackList{}
		for _, kind := range []configuration.SlackKind{configuration.SlackChannels, configuration.SlackPeople} {
			view.SlackLists[kind] = r.app.Creations.SearchSlack(r.ctx, r.actor, view.Form, kind, r.posted(create.FindInput(kind)))
		}
	case create.PresetPanel:
		view.Preset, err = r.app.Presets.Get(r.ctx, r.actor, r.namespaceID, r.QueryParam("preset"))
	default:
		view.Lookup = r.app.Creations.LookUp(r.ctx, r.actor, view.Form, view.View)
	}
	return err
}

// nextPage is where a post leads, if not back to what it came from. With
// JavaScript a panel opens and closes in place.
func (r *request) nextPage(view *create.View) string {
	switch {
	case view.Pressed == create.UsePreset && view.Refusal == nil, !r.isHTMX() && view.ClosesPanel():
		return r.links().Draft(view.ID)
	case !r.isHTMX() && view.Opens != "":
		return view.Opens.URL(r.links(), view.ID)
	}
	return ""
}
