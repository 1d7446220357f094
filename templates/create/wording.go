package create

import (
	"berth/internal/creation"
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
