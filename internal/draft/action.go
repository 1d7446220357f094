package draft

import (
	"maps"
	"slices"

	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/manager/policy"
	"berth/internal/plaintext"
	"berth/internal/provider"
)

// Action is one thing that a person does to the form.
type Action interface {
	apply(Draft) (Draft, error)
}

// Every action, in the order of the page.
var _ = []Action{
	SetName{},
	ChooseProvider{},
	ChooseHarness{},
	SetBaseURL{},
	ChooseMethod{},
	ChooseKeySource{},
	ChooseSecret{},
	ChooseSource{},
	ChooseAccount{},
	Tick{},
	ChooseModel{},
	TypeModel{},
	SetManual{},
	StoreModels{},
	ChooseRepository{},
	SetDefaultProfile{},
	OverrideProfile{},
	SetManagerPermission{},
	EditPlugins{},
	AddPlugin{},
	RemovePlugin{},
	SetControl{},
	Browse{},
	OpenSlack{},
	EditSlack{},
	ToggleSlackID{},
	ApplySlack{},
	CancelSlack{},
	SetFallbacks{},
	EditJSON{},
	ResetTemplate{},
	UndoReset{},
	BindSecret{},
	MoveLiteral{},
	EditFile{},
	Settle{},
	StartOver{},
	SetVariable{},
	ChoosePresetSecret{},
	Fill{},
}

// Apply returns the draft that follows from action. Keep that draft even if
// there is an error: it holds the text that was typed, and no other change.
func Apply(d Draft, action Action) (Draft, error) { return action.apply(d) }

// ApplyAll applies the actions of one post and reports every refusal. If the
// provider is refused, what was chosen for that provider is left out, so that
// its Secret or model is never paired with the old one.
func ApplyAll(d Draft, actions ...Action) (Draft, error) {
	var (
		problems        []error
		providerRefused bool
	)
	for _, action := range actions {
		if providerRefused && dependsOnProvider(action) {
			continue
		}
		var err error
		d, err = Apply(d, action)
		problems = append(problems, err)
		if _, ok := action.(ChooseProvider); ok {
			providerRefused = err != nil
		}
	}
	return d, d.Place(fault.Join(problems...))
}

func dependsOnProvider(action Action) bool {
	switch action.(type) {
	case ChooseHarness, ChooseSecret, ChooseSource, ChooseAccount, ChooseModel:
		return true
	}
	return false
}

// StagedSecret returns the Secret that action would choose, if any, and in which picker.
func StagedSecret(action Action) (picker Field, secretID string) {
	switch a := action.(type) {
	case ChooseSecret:
		return FieldSecret, a.ID
	case ChooseAccount:
		return FieldAccount, a.ID
	case ChoosePresetSecret:
		return FieldPresetSecret, a.ID
	case EditSlack:
		if a.isToken() {
			return a.Field, a.Text
		}
	case BindSecret:
		return BindingField(a.Name), a.SecretID
	}
	return "", ""
}

// Rewrites reports whether action can change the Configuration's values or
// bindings, or the model that they must agree with. [Settle] does not count:
// it has nothing left to do in a draft that came from a successful [Plan].
func Rewrites(action Action) bool {
	switch action.(type) {
	case SetName, EditFile, ChooseKeySource, ChooseSecret, ChooseSource, ChooseAccount, Tick, StoreModels, Settle,
		ChooseRepository, SetDefaultProfile, OverrideProfile, SetManagerPermission,
		EditPlugins, AddPlugin, RemovePlugin, SetControl, Browse, OpenSlack, EditSlack, ToggleSlackID, CancelSlack, SetVariable, ChoosePresetSecret:
		return false
	}
	return true
}

// Rewrites reports whether changing the field is an action that [Rewrites].
func (f Field) Rewrites() bool {
	action := f.action("")
	return action != nil && Rewrites(action)
}

// Kept reports whether the draft keeps the field's text. It keeps no key, and
// nothing that is not an input of its own.
func (f Field) Kept() bool { return f.action("") != nil }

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

// StartOver empties the form.
type StartOver struct{}

func (StartOver) apply(Draft) (Draft, error) { return New(), nil }

// Settle tries again to write the typed base URL, model and fallbacks into the
// JSON. Apply it before using [View.Target]; [Draft.Plan] applies it itself.
type Settle struct{}

func (Settle) apply(d Draft) (Draft, error) {
	d, baseURLErr := d.settleBaseURL()
	d, modelErr := d.settleModel()
	d, fallbacksErr := d.settleFallbacks()
	return d, d.Place(fault.Join(baseURLErr, modelErr, fallbacksErr))
}
