// Package presets holds the screens that list and edit Presets.
package presets

import (
	"cmp"
	"strings"

	"berth/internal/plaintext"
	"berth/internal/preset"
	"berth/templates/sharing"
	"berth/templates/ui"
)

// The editor's inputs.
const (
	NameInput        = "name"
	DescriptionInput = "description"
	TemplateInput    = "template"
	GenerationInput  = "expectedGeneration"
)

// Example is what the editor of a new Preset starts with.
const Example = `{
  variables: {
    name: {type: "string", description: "What to call the Agent."},
    role: {type: "string", default: "a helpful assistant"},
    key: {type: "password", description: "The model's API key."},
  },
  agent: {
    name: "{{ vars.name }}",
    harnessAuth: {method: "credential_source", source: "{{ vars.key }}"},
    initialWorkspaceFiles: {
      "IDENTITY.md": "You are {{ vars.name }}, {{ vars.role }}.",
    },
  },
  // configuration: {values: {}, secretBindings: {}},
}
`

// Fields are the texts of the editor's inputs.
type Fields struct{ Name, Description, Template string }

// text puts the fields together, to be compared.
func (f Fields) text() string {
	return plaintext.Normalize("Name: " + f.Name + "\nDescription: " + f.Description + "\n\n" + strings.TrimSpace(f.Template) + "\n")
}

// EditorView is a Preset, or a new one, open for editing.
type EditorView struct {
	// Preset is as it is now, and zero for a new one. Saved is its text.
	Preset preset.Preset
	Saved  Fields
	Typed  Fields
	// Generation is the one that a save may replace.
	Generation int
	// Stale means that the Preset changed while Typed was being written.
	Stale                      bool
	MaySave, MayDelete, MayUse bool
	Holders                    sharing.Holders
	Problems                   ui.Problems
}

func (v EditorView) isNew() bool { return v.Preset.ID == "" }

func (v EditorView) title() string { return cmp.Or(v.Preset.Name, "Create Preset") }

func (v EditorView) action() string {
	if v.isNew() {
		return string(ui.Presets)
	}
	return Path(v.Preset.ID)
}

func (v EditorView) saveLabel() string {
	switch {
	case v.isNew():
		return "Create Preset"
	case v.Stale:
		return "Save mine instead"
	}
	return "Save Preset"
}

func (v EditorView) field(id, label, value, hint string) ui.Field {
	return ui.Field{ID: id, Label: label, Value: value, Hint: hint, Locked: !v.MaySave, Required: id != DescriptionInput, Errors: v.Problems.At(id)}
}

func variableNames(t preset.Template) string {
	names := make([]string, len(t.Variables))
	for i, v := range t.Variables {
		names[i] = v.Name
	}
	return cmp.Or(strings.Join(names, ", "), "None")
}
