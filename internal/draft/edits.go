package draft

import (
	"maps"
	"slices"

	"berth/internal/harness"
	"berth/internal/manager/policy"
	"berth/internal/plaintext"
	"berth/internal/provider"
)

// editOrder puts each input after those that would reset it.
var editOrder = []Field{
	FieldName, FieldJSON, FieldProvider, FieldHarness, FieldBaseURL, FieldMethod,
	FieldSecret, FieldSource, FieldAccount, FieldKeySource, FieldModel, FieldManualModel, FieldFallbacks,
}

// Edits turns posted inputs into actions, in an order in which none undoes
// another. It skips unknown fields and inputs that hold what d already has.
func Edits(d Draft, changed map[Field]string) []Action {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(changed)), func(f Field) bool { return slices.Contains(editOrder, f) })
	var actions []Action
	for _, f := range slices.Concat(editOrder, others) {
		value, posted := changed[f]
		// An emptied variable differs from one that was never typed in.
		if _, isVariable := f.Variable(); !posted || !isVariable && plaintext.Normalize(value) == d.Value(f) {
			continue
		}
		if action := f.action(value); action != nil {
			actions = append(actions, action)
		}
	}
	return actions
}

// Kept reports whether the draft keeps the field's text. It keeps no key, and
// nothing that is not an input of its own.
func (f Field) Kept() bool { return f.action("") != nil }

// Rewrites reports whether changing the field is an action that [Rewrites].
func (f Field) Rewrites() bool {
	action := f.action("")
	return action != nil && Rewrites(action)
}

// action returns what giving the field a value means, or nil if nothing.
func (f Field) action(value string) Action {
	if name, ok := f.File(); ok {
		return EditFile{name, value}
	}
	if name, ok := f.Binding(); ok {
		return BindSecret{name, value}
	}
	if name, ok := f.Variable(); ok {
		return SetVariable{name, value}
	}
	if action, ok := f.managerAction(); ok {
		return SetManagerPermission{action, policy.Verdict(value)}
	}
	if control, ok := f.control(); ok {
		return SetControl{control, value}
	}
	if new(Dialog).searchBox(f) != nil {
		return search(f, value)
	}
	if slices.Contains(SlackFields(), f) {
		return EditSlack{f, value}
	}
	switch f {
	case FieldPlugins:
		return EditPlugins{value}
	case FieldPresetSecret:
		return ChoosePresetSecret{value}
	case FieldName:
		return SetName{value}
	case FieldProvider:
		return ChooseProvider{provider.Kind(value)}
	case FieldHarness:
		return ChooseHarness{harness.ID(value)}
	case FieldBaseURL:
		return SetBaseURL{value}
	case FieldMethod:
		return ChooseMethod{Method(value)}
	case FieldKeySource:
		return ChooseKeySource{KeySource(value)}
	case FieldSecret:
		return ChooseSecret{value}
	case FieldSource:
		return ChooseSource{value}
	case FieldAccount:
		return ChooseAccount{value}
	case FieldKeepKey, FieldBrowserChat, FieldDeployNow:
		return Tick{f, value == Ticked}
	case FieldModel:
		return ChooseModel{value}
	case FieldManualModel:
		return TypeModel{value}
	case FieldFallbacks:
		return SetFallbacks{value}
	case FieldJSON:
		return EditJSON{value}
	default:
		return f.repositoryAction(value)
	}
}
