package create

import (
	"berth/internal/creation"
	"berth/internal/draft"
	"berth/templates/ui"
)

func (v *View) title() string {
	if v.Edits != nil {
		return "Edit Agent"
	}
	return "Create Agent"
}

func (v *View) lead() string {
	if v.Edits != nil {
		return "Changes take effect at its next deploy."
	}
	return "A name, a key and a model are enough."
}

func (v *View) head() ui.Head { return ui.Head{Title: v.title(), Refused: v.Refused()} }

func (v *View) refusalTitle() string {
	switch {
	case v.Journal.Has(creation.StageAgent):
		return "The Agent is saved, but not finished"
	case v.Edits != nil:
		return "The Agent was not changed"
	}
	return "The Agent was not created"
}

func (v *View) submitLabel() string {
	switch {
	case v.Edits == nil:
		return "Create Agent"
	case v.Deploys():
		return "Save and deploy"
	}
	return "Save changes"
}

func (v *View) deployHint() string {
	if v.Edits != nil {
		return "If the deploy fails, the Agent goes back to its last good version, if it has one."
	}
	return "Starts the Agent and tries its model. If anything fails, it is all undone and you get this form back."
}

// checkLabel names the button that finds out what a submit saved.
func (v *View) checkLabel() string {
	if v.OffersKeepKey && v.Draft.KeepKey {
		return "Check credential registration"
	}
	return "Check what was saved"
}

var neededLabels = map[draft.Field]string{
	draft.FieldName: "A name", draft.FieldBaseURL: "A base URL", draft.FieldKey: "An API key",
	draft.FieldSource: "A Credential Source", draft.FieldAccount: "An issued account",
	draft.FieldSecret: "A Secret with the API key", draft.FieldModel: "A model", draft.FieldManualModel: "A model",
}

func (v *View) neededLabel(field draft.Field) string {
	switch {
	case field == v.CredentialField && v.Draft.Method == draft.ChatGPT:
		return "A ChatGPT sign-in"
	case field == v.CredentialField && v.Draft.Method == draft.AccessToken:
		return "A token"
	}
	if name, ok := field.Binding(); ok {
		return "A Secret for " + name
	}
	return neededLabels[field]
}
