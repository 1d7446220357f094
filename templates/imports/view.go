// Package imports is the screen that brings in an OpenClaw that is run by hand.
package imports

import (
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/importing"
	"berth/templates/ui"
)

// The screen's routes.
const (
	Path        = "/import"
	HandRunPath = Path + "/hand-run"
	ConfirmPath = Path + "/confirm"
)

// The inputs that give a home, and those of its preview.
const (
	FolderInput = "folder"
	FileInput   = "file"
	TextInput   = "settings"

	HeldInput  = "held"
	ShownInput = "agent"
)

// NameInput holds the name for the agent with the given OpenClaw ID.
func NameInput(id string) string { return "name-" + id }

// ChosenInput says whether that agent is imported.
func ChosenInput(id string) string { return "import-" + id }

// AtInputs moves a refusal's problems to the inputs of the preview.
func AtInputs(err error) error {
	return fault.Move(err, func(path string) string {
		if id, isName := strings.CutPrefix(path, importing.AgentsPath+"/"); isName {
			return NameInput(id)
		}
		return ""
	})
}

// View is the choice of a home, with its preview once there is one.
type View struct {
	Preview *importing.Report
	// Held is the home, sealed.
	Held string
	// Names and Unchosen are what was posted, by OpenClaw ID.
	Names    map[string]string
	Unchosen []string
	Problems ui.Problems
}

// nameField offers a free name in place of a taken one, until someone has typed theirs.
func (v View) nameField(a importing.ImportedAgent) ui.Field {
	f := ui.Field{ID: NameInput(a.OpenClawID), Label: "Agent name", Value: a.Name}
	if len(v.Preview.Agents) > 1 {
		f.Label = "Name for " + a.OpenClawID
	}
	if typed, wasTyped := v.Names[a.OpenClawID]; wasTyped {
		f.Value, f.Errors = typed, v.Problems.At(f.ID)
	} else if a.FreeName != "" {
		f.Value, f.Hint = a.FreeName, "Another Agent is already named “"+a.Name+"”."
	}
	return f
}

func (v View) chosenField(a importing.ImportedAgent) ui.Field {
	f := ui.Field{ID: ChosenInput(a.OpenClawID), Label: "Import " + a.OpenClawID}
	if !slices.Contains(v.Unchosen, a.OpenClawID) {
		f.Value = "on"
	}
	return f
}

// obstacles are the preview's problems that no name can mend.
func (v View) obstacles() (found ui.Problems) {
	for _, problem := range v.Preview.Problems {
		if len(v.Problems) == 0 && !strings.HasPrefix(problem.Path, importing.AgentsPath+"/") {
			found = append(found, ui.Problem{Message: problem.Message, Code: problem.Code})
		}
	}
	return found
}
