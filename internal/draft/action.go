package draft

import "berth/internal/fault"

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
