package draft

import "slices"

// Tab is one of the two lists in the plugins dialog.
type Tab int

// The tabs.
const (
	Available Tab = iota
	Configured
)

// Label is the tab's name for people.
func (t Tab) Label() string { return [...]string{"Available", "Configured"}[t] }

// QueryField is the tab's search box.
func (t Tab) QueryField() Field { return [...]Field{"available-query", "configured-query"}[t] }

// FilterField is the box that filters the tools of the tab's selected plugin.
func (t Tab) FilterField() Field { return [...]Field{"available-tools", "configured-tools"}[t] }

// Tabs lists both.
func Tabs() []Tab { return []Tab{Available, Configured} }

// Dialog is where the author is in the plugins dialog. It is no part of the Agent.
type Dialog struct {
	// Scope identifies the Harness and credential that the catalogue was loaded for.
	Scope string      `json:"scope,omitempty"`
	Tab   Tab         `json:"tab,omitempty"`
	Tabs  [2]TabState `json:"tabs"`
}

// TabState is what each tab remembers.
type TabState struct {
	Query    string   `json:"query,omitempty"`
	Page     int      `json:"page,omitempty"`
	Selected string   `json:"selected,omitempty"`
	Filter   string   `json:"filter,omitempty"`
	Expanded []string `json:"expanded,omitempty"`
}

// Current is the state of the tab that is showing.
func (d Dialog) Current() TabState { return d.Tabs[d.Tab] }

func (s TabState) showing(pluginID string) TabState {
	if s.Selected != pluginID {
		s.Selected, s.Filter, s.Expanded = pluginID, "", nil
	}
	return s
}

func (d Dialog) without(pluginID string) Dialog {
	for tab, state := range d.Tabs {
		if state.Selected == pluginID {
			d.Tabs[tab] = state.showing("")
		}
	}
	return d
}

// Browse is moving about in the dialog, which changes no selection.
type Browse struct{ move func(*Dialog) }

func (a Browse) apply(d Draft) (Draft, error) {
	if a.move != nil {
		a.move(&d.Dialog)
	}
	return d, nil
}

// ShowTab switches tabs.
func ShowTab(tab Tab) Browse { return Browse{func(d *Dialog) { d.Tab = tab }} }

// ShowPlugin opens a plugin's details in the current tab, or closes them for an empty ID.
func ShowPlugin(id string) Browse {
	return Browse{func(d *Dialog) { d.Tabs[d.Tab] = d.Current().showing(id) }}
}

// ShowPage turns to a page of the current tab's list, counted from 0.
func ShowPage(page int) Browse { return Browse{func(d *Dialog) { d.Tabs[d.Tab].Page = max(page, 0) }} }

// ToggleTool expands or collapses a tool's row in the current tab.
func ToggleTool(id string) Browse {
	return Browse{func(d *Dialog) {
		before := d.Current().Expanded
		after := slices.DeleteFunc(slices.Clone(before), func(each string) bool { return each == id })
		if len(after) == len(before) {
			after = append(after, id)
		}
		d.Tabs[d.Tab].Expanded = after
	}}
}

// Rescope clears both tabs if the catalogue is no longer the one that they were about.
func Rescope(scope string) Browse {
	return Browse{func(d *Dialog) {
		if d.Scope != scope {
			*d = Dialog{Scope: scope, Tab: d.Tab}
		}
	}}
}

// searchBox returns the text behind one of the dialog's boxes, or nil for another field.
func (d *Dialog) searchBox(f Field) *string {
	for _, tab := range Tabs() {
		switch f {
		case tab.QueryField():
			return &d.Tabs[tab].Query
		case tab.FilterField():
			return &d.Tabs[tab].Filter
		default:
		}
	}
	return nil
}

func search(f Field, text string) Browse {
	return Browse{func(d *Dialog) {
		if *d.searchBox(f) = text; f == d.Tab.QueryField() {
			d.Tabs[d.Tab].Page = 0
		}
	}}
}
