package draft

import (
	"strings"

	"berth/internal/plaintext"
)

// FieldPresetSecret is the picker for a Preset's password variable.
const FieldPresetSecret Field = "preset-secret"

const variablePrefix = "variable-"

// VariableField is the input for one of a Preset's other variables.
func VariableField(name string) Field { return Field(variablePrefix + name) }

// Variable returns the Preset's variable that the field sets, if it sets one.
func (f Field) Variable() (name string, ok bool) { return strings.CutPrefix(string(f), variablePrefix) }

// SetVariable is typing a value for a Preset's variable.
type SetVariable struct{ Name, Text string }

func (a SetVariable) apply(d Draft) (Draft, error) {
	d.Variables = with(d.Variables, a.Name, plaintext.Normalize(a.Text))
	return d, nil
}

// ChoosePresetSecret picks the Secret for a Preset's password variable.
type ChoosePresetSecret struct{ ID string }

func (a ChoosePresetSecret) apply(d Draft) (Draft, error) {
	if err := checkSecretID(FieldPresetSecret, a.ID); err != nil {
		return d, err
	}
	d.PresetSecretID = a.ID
	return d, nil
}

// Fill replaces the whole form, as using a Preset does.
type Fill struct{ With Saved }

func (a Fill) apply(Draft) (Draft, error) { return Reopen(a.With), nil }
