package draft

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"berth/internal/jsondoc"
	"berth/internal/plaintext"
	"berth/internal/plugin"
)

// EditPlugins is typing in Plugin selections JSON. The text is always kept.
type EditPlugins struct{ Text string }

func (a EditPlugins) apply(d Draft) (Draft, error) {
	d.Plugins = plaintext.Normalize(a.Text)
	return d, nil
}

func (d Draft) pluginsDocument() (*jsondoc.Doc, error) {
	doc, err := jsondoc.Parse(cmp.Or(strings.TrimSpace(d.Plugins), noPlugins))
	return doc, at(FieldPlugins, err)
}

const noPlugins = "{}"

// Selections reads Plugin selections JSON.
func (d Draft) Selections() (plugin.Selections, error) {
	if d.Plugins == noPlugins {
		return plugin.Selections{}, nil
	}
	doc, err := d.pluginsDocument()
	if err != nil {
		return nil, err
	}
	selections, err := plugin.Parse(doc.JSON())
	return selections, at(FieldPlugins, err)
}

// rewritePlugins changes the JSON in place, so that the rest of it stays as typed.
func (d Draft) rewritePlugins(change func(*jsondoc.Editor)) (Draft, error) {
	if _, err := d.Selections(); err != nil {
		return d, err
	}
	doc, err := d.pluginsDocument()
	if err != nil {
		return d, err
	}
	edit := doc.Edit()
	change(edit)
	changed, err := edit.Done()
	if err != nil {
		return d, at(FieldPlugins, err)
	}
	if d.Plugins = changed.Text(); len(doc.Root().Children()) == 0 && !doc.HasComments() {
		d.Plugins = changed.Indented()
	}
	return d, nil
}

// AddPlugin selects a plugin, enabled and with everything inherited.
type AddPlugin struct{ ID string }

func (a AddPlugin) apply(d Draft) (Draft, error) {
	return d.rewritePlugins(func(edit *jsondoc.Editor) {
		if edit.At(jsondoc.Path{a.ID}) == nil {
			edit.Set(jsondoc.Path{a.ID, string(PartEnabled)}, true)
		}
	})
}

// RemovePlugin drops a selection, and closes its details.
type RemovePlugin struct{ ID string }

func (a RemovePlugin) apply(d Draft) (Draft, error) {
	d, err := d.rewritePlugins(func(edit *jsondoc.Editor) { edit.Remove(jsondoc.Path{a.ID}) })
	if err == nil {
		d.Dialog = d.Dialog.without(a.ID)
	}
	return d, err
}

// Part is one thing that can be set about a plugin or a tool.
type Part string

// The parts, named as in the JSON.
const (
	PartEnabled   Part = "enabled"
	PartApproval  Part = "approval"
	PartReviewer  Part = "reviewer"
	PartApprovers Part = "approvers"
)

// Level says what a [Control] applies to.
type Level string

// The levels, named as in the JSON.
const (
	OfPlugin   Level = "plugin"
	OfAllTools Level = "toolDefaults"
	OfTool     Level = "tools"
)

// Control is one input of the plugins dialog that sets something.
type Control struct {
	PluginID string
	Level    Level
	ToolID   string
	Part     Part
}

const controlPrefix = "policy"

// Field names the control's input.
func (c Control) Field() Field {
	return Field(strings.Join([]string{controlPrefix, url.QueryEscape(c.PluginID), string(c.Level), url.QueryEscape(c.ToolID), string(c.Part)}, ":"))
}

func (f Field) control() (Control, bool) {
	if !strings.HasPrefix(string(f), controlPrefix+":") {
		return Control{}, false
	}
	parts := strings.Split(string(f), ":")
	if len(parts) != 5 {
		return Control{}, false
	}
	pluginID, pluginErr := url.QueryUnescape(parts[1])
	toolID, toolErr := url.QueryUnescape(parts[3])
	return Control{pluginID, Level(parts[2]), toolID, Part(parts[4])}, pluginErr == nil && toolErr == nil
}

func (c Control) path() jsondoc.Path {
	switch c.Level {
	case OfAllTools:
		return jsondoc.Path{c.PluginID, string(c.Level), string(c.Part)}
	case OfTool:
		return jsondoc.Path{c.PluginID, string(c.Level), c.ToolID, string(c.Part)}
	default:
		return jsondoc.Path{c.PluginID, string(c.Part)}
	}
}

// Value is what the control's input holds. It is empty where the part is inherited.
func (c Control) Value(selections plugin.Selections) string {
	selection := selections[c.PluginID]
	policy := selection.ToolDefaults
	if c.Level == OfTool {
		policy = selection.Tools[c.ToolID]
	}
	switch {
	case c.Part == PartApprovers:
		return joinIDs(selection.Approvers)
	case c.Part == PartApproval:
		return string(policy.Approval)
	case c.Part == PartReviewer:
		return string(policy.Reviewer)
	case c.Level == OfPlugin:
		return strconv.FormatBool(selection.Enabled)
	case policy.Enabled != nil:
		return strconv.FormatBool(*policy.Enabled)
	}
	return ""
}

// SetControl sets one part of a selected plugin. An empty value restores inheritance.
type SetControl struct {
	Control
	Text string
}

func (a SetControl) apply(d Draft) (Draft, error) {
	var value any = a.Text
	switch a.Part {
	case PartEnabled:
		value = a.Text == "true"
	case PartApprovers:
		value = splitIDs(a.Text)
	case PartApproval, PartReviewer:
	default:
		return d, nil
	}
	return d.rewritePlugins(func(edit *jsondoc.Editor) {
		switch path := a.path(); {
		case edit.At(path[:1]) == nil:
		case strings.Trim(a.Text, ", \n") != "":
			edit.Set(path, value)
		case edit.At(path) != nil:
			// Whatever held nothing else goes too, up to the plugin itself.
			for len(path) > 2 && len(edit.At(path[:len(path)-1]).Children()) == 1 {
				path = path[:len(path)-1]
			}
			edit.Remove(path)
		}
	})
}
