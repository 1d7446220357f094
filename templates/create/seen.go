package create

import (
	"strconv"

	"github.com/cespare/xxhash/v2"

	"berth/internal/draft"
	"berth/internal/plaintext"
)

// Fingerprint stands for an input's text, to tell later whether it was edited.
func Fingerprint(field draft.Field, text string) string {
	return string(appendFingerprint(nil, field, text))
}

func appendFingerprint(prints []byte, field draft.Field, text string) []byte {
	if len(prints) > 0 {
		prints = append(prints, ' ')
	}
	prints = append(append(prints, field...), '=')
	return strconv.AppendUint(prints, xxhash.Sum64String(plaintext.Normalize(text)), 36)
}

var (
	// credentialRoute are the inputs that say where a credential goes.
	credentialRoute = []draft.Field{draft.FieldProvider, draft.FieldBaseURL, draft.FieldMethod}
	formFields      = append([]draft.Field{
		draft.FieldName, draft.FieldHarness, draft.FieldKeySource, draft.FieldSource, draft.FieldAccount, draft.FieldKeepKey,
		draft.FieldBrowserChat, draft.FieldPlugins, draft.FieldFallbacks, draft.FieldJSON, draft.FieldDeployNow,
	}, draft.FileFields()...)
)

func (v *View) seenIn(panel Panel) string {
	if panel != v.Panel {
		return "" // A window that has not opened yet is given the form's by the script.
	}
	prints := make([]byte, 0, 1024)
	add := func(fields ...draft.Field) {
		for _, field := range fields {
			prints = appendFingerprint(prints, field, v.Draft.Value(field))
		}
	}
	add(credentialRoute...)
	add(v.PickerFields()...)
	switch panel {
	case PluginsPanel:
		add(v.Draft.Dialog.Tab.QueryField(), v.Draft.Dialog.Tab.FilterField())
		for _, control := range v.shownControls() {
			prints = appendFingerprint(prints, control.Field(), control.Value(v.Selections))
		}
	case SlackPanel:
		add(draft.SlackFields()...)
	case PresetPanel:
	default:
		add(formFields...)
		add(v.ModelField)
		add(v.repositoryFields()...)
		add(v.managerFields()...)
	}
	return string(prints)
}
