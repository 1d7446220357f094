// Package audit holds the screen that shows who did what.
package audit

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"berth/internal/audit"
	"berth/internal/audit/trail"
	"berth/internal/fault"
	"berth/templates/ui"
)

// The paths of the screen and its CSV file, beneath each home.
const (
	Path       = string(ui.Audit)
	ExportPath = Path + "/export"
)

// View is a page of the trail.
type View struct {
	ui.Listing
	trail.Choices
	Filter trail.Filter
	Events []trail.Event
	// Problems are what is wrong with Filter.
	Problems ui.Problems
}

// FilterOf reads the filter from the screen's URL.
func FilterOf(query url.Values) trail.Filter {
	return trail.Filter{
		Search: query.Get("q"), Actor: query.Get("actor"), Action: query.Get("action"), TargetKind: query.Get("targetKind"),
		Outcome: query.Get("outcome"), From: query.Get("from"), To: query.Get("to"),
	}
}

// link is the reverse of [FilterOf].
func link(ctx context.Context, path string, f trail.Filter, cursor string) string {
	return ui.To(ctx).InHome(path, "q", f.Search, "actor", f.Actor, "action", f.Action, "targetKind", f.TargetKind,
		"outcome", f.Outcome, "from", f.From, "to", f.To, "cursor", cursor)
}

// about leads to the events that name an ID. Unlike a link to the thing itself,
// it works when that is gone.
func about(ctx context.Context, id string) string {
	return link(ctx, Path, trail.Filter{Search: id}, "")
}

func (v View) isFiltered() bool { return v.Filter != trail.Filter{} }

func (v View) isEmpty() bool { return len(v.Actions) == 0 }

// hasFoldedFilter reports whether anything but the search is set.
func (v View) hasFoldedFilter() bool { return v.Filter != trail.Filter{Search: v.Filter.Search} }

var outcomes = []string{string(audit.Succeeded), string(audit.Refused)}

// options includes what a URL chose even if no event has it, so that the list shows the filter in force.
func options(values []string, chosen string) []ui.Option {
	if chosen != "" && !slices.Contains(values, chosen) {
		values = append(slices.Clone(values), chosen)
	}
	all := []ui.Option{{Label: "Any"}}
	for _, value := range values {
		all = append(all, ui.Option{Value: value, Label: label(value)})
	}
	return all
}

var labels = map[string]string{"api_key": "API key", "service": "Service principal"}

// label turns an action, a kind or an outcome into words: "sign-in" into "Sign in".
func label(code string) string {
	words := []rune(strings.ReplaceAll(code, "-", " "))
	first := min(1, len(words))
	return cmp.Or(labels[code], strings.ToUpper(string(words[:first]))+string(words[first:]))
}

var reasons = map[fault.Code]string{
	fault.InvalidRequest:        "The input was not accepted",
	fault.ResourceConflict:      "It clashed with what already exists",
	fault.AgentDeleting:         "The Agent was being deleted",
	fault.AgentNotManaged:       "Berth did not make what is in the Agent's place",
	fault.NamespaceNotEmpty:     "The Namespace was not empty",
	fault.RateLimited:           "There were too many attempts",
	fault.DependencyUnavailable: "Something that it needed did not answer",
}

// detail words the code that some refusals are recorded with.
func detail(e trail.Event) string { return cmp.Or(reasons[fault.Code(e.Detail)], e.Detail) }

// brief is enough of an ID to tell it from its neighbours.
func brief(id string) string {
	start, _, _ := strings.Cut(id, "-")
	return start
}

// targetName is empty for a thing that has only an ID.
func targetName(e trail.Event) string {
	if e.TargetName == e.TargetID {
		return ""
	}
	return e.TargetName
}
