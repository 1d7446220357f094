package create

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"berth/internal/draft"
	"berth/internal/plaintext"
	"berth/internal/workspace"
)

// Fingerprint stands for an input's text, to tell later whether it was edited.
func Fingerprint(field draft.Field, text string) string {
	sum := fnv.New64a()
	sum.Write([]byte(plaintext.Normalize(text)))
	return string(field) + "=" + strconv.FormatUint(sum.Sum64(), 36)
}

// seenIn always covers the inputs that say where a credential goes.
func (v *View) seenIn(panel Panel) string {
	if panel != v.Panel {
		return "" // A window that has not opened yet is given the form's by the script.
	}
	fields := append([]draft.Field{draft.FieldProvider, draft.FieldBaseURL, draft.FieldMethod}, v.PickerFields()...)
	var prints []string
	switch panel {
	case PluginsPanel:
		fields = append(fields, v.Draft.Dialog.Tab.QueryField(), v.Draft.Dialog.Tab.FilterField())
		for _, control := range v.shownControls() {
			prints = append(prints, Fingerprint(control.Field(), control.Value(v.Selections)))
		}
	case SlackPanel:
		fields = append(fields, draft.SlackFields()...)
	case PresetPanel:
	default:
		fields = append(fields, draft.FieldName, draft.FieldHarness, draft.FieldKeySource, draft.FieldSource, draft.FieldAccount, draft.FieldKeepKey,
			v.ModelField, draft.FieldBrowserChat, draft.FieldPlugins, draft.FieldFallbacks, draft.FieldJSON, draft.FieldDeployNow)
		for _, name := range workspace.Names() {
			fields = append(fields, draft.FileField(name))
		}
		fields = slices.Concat(fields, v.repositoryFields(), v.managerFields())
	}
	for _, field := range fields {
		prints = append(prints, Fingerprint(field, v.Draft.Value(field)))
	}
	return strings.Join(prints, " ")
}
