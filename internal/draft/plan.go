package draft

import (
	"cmp"
	"encoding/json"
	"slices"

	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/plugin"
	"berth/internal/workspace"
)

// Plan is what submitting the form will write.
type Plan struct {
	// Draft is the form after [Settle]. Store it in place of the old one.
	Draft Draft

	Name       string
	Credential Credential
	// Values is strict JSON, or nil if Configuration JSON does not parse.
	Values json.RawMessage
	// Bindings maps each variable that the Agent needs to a Secret's ID.
	Bindings   map[string]string
	Plugins    plugin.Selections
	Files      workspace.Files
	DefaultsID string
}

// Plan runs the form's own checks and reports every problem, in the page's
// order. It fills in what it can even then, so that the caller may add the
// findings of further checks. KeyTyped says whether the post has a typed key.
func (d Draft) Plan(keyTyped bool) (Plan, error) {
	d, settleErr := Apply(d, Settle{})
	credential, credentialErr := d.Credential(keyTyped)
	files, filesErr := d.completeFiles()
	plugins, pluginsErr := d.Selections()
	plan := Plan{Draft: d, Plugins: plugins, Name: d.agentName(), Credential: credential, Files: files, DefaultsID: d.DefaultsID}

	doc, jsonErr := d.document()
	if jsonErr == nil {
		plan.Values = doc.JSON()
		plan.Bindings, jsonErr = d.checkValues(doc)
		if settleErr == nil && d.Model != "" {
			jsonErr = fault.Join(d.checkAgreement(doc), jsonErr)
		}
	}
	return plan, d.Place(InPageOrder(fault.Join(d.checkName(), settleErr, credentialErr, d.checkModelGiven(), pluginsErr, jsonErr, filesErr)))
}

func (d Draft) checkAgreement(doc configuration.Document) error {
	if primary := doc.Primary(); d.usesProvider(primary) && d.Model == primary.Model {
		_, err := doc.Model()
		if err == nil && !d.agreesWith(doc) {
			return refuse(FieldJSON, "The primary model's Harness in Configuration JSON must be %s, as chosen above. Change one of them", d.Harness.Label())
		}
		return at(FieldJSON, err)
	}
	return refuse(FieldJSON, "The primary model in Configuration JSON must be %s, as chosen above. Change one of them", d.target(doc).Ref())
}

// checkValues reports a reference without a Secret at its own picker, which is
// where the fix lies. A channel's token, and every other problem, is reported at the JSON.
func (d Draft) checkValues(doc configuration.Document) (map[string]string, error) {
	var (
		chosen  = map[string]string{}
		names   []string
		unbound []error
	)
	for _, binding := range d.bindings(doc.Survey()) {
		switch {
		case binding.isMissing() && binding.IsChannelToken():
			continue
		case binding.isMissing():
			unbound = append(unbound, refuse(binding.Field, "Choose a Secret for %s", binding.Name))
		case binding.SecretID == "":
			continue
		default:
			chosen[binding.Name] = binding.SecretID
		}
		names = append(names, binding.Name)
	}
	return chosen, fault.Join(d.Place(configuration.Check(doc.JSON(), names)), fault.Join(unbound...))
}

// pageOrder lists the inputs above the bindings and the files.
var pageOrder = []Field{
	FieldName, FieldProvider, FieldBaseURL, FieldHarness, FieldMethod, FieldKeySource, FieldKey, FieldSecret,
	FieldSource, FieldAccount, FieldModel, FieldManualModel, FieldBrowserChat, FieldMode, FieldRepositories, FieldPlugins, FieldFallbacks, FieldJSON,
}

// InPageOrder sorts problems that are at the form's fields.
func InPageOrder(err error) error {
	if err == nil || fault.Is(err, fault.Internal) {
		return err
	}
	rank := func(problem fault.Detail) int {
		field := Field(problem.Path)
		if field.OfRepositories() {
			field = FieldRepositories
		}
		if i := slices.Index(pageOrder, field); i >= 0 {
			return i
		}
		return len(pageOrder)
	}
	problems := slices.SortedStableFunc(slices.Values(fault.From(err).Problems()), func(a, b fault.Detail) int {
		return cmp.Compare(rank(a), rank(b))
	})
	return &fault.Error{Code: problems[0].Code, Message: problems[0].Message, Details: problems}
}
