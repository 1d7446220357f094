package draft

import (
	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/plugin"
	"berth/internal/provider"
)

// View is what the page shows, apart from each input's [Draft.Value].
type View struct {
	// Target is the model in effect. Its Model and BaseURL may be empty yet.
	Target       provider.Target
	NeedsBaseURL bool

	Methods []Method
	// KeySources is empty unless the method takes a key or a token.
	KeySources    []KeySource
	OffersKeepKey bool
	// CredentialField is the input that is showing, or [FieldMethod] if none is.
	CredentialField Field
	// KeyScope changes when the credential resets. The browser holds a typed
	// key, and must drop one that was typed under another scope.
	KeyScope string

	// ModelField is [FieldModel] or [FieldManualModel], whichever is showing.
	ModelField Field
	// Models is the list. Without one there is no toggle.
	Models []provider.Model

	// NeedsGateway means that Codex will get an OpenClaw gateway in front of it.
	NeedsGateway bool

	// Selections is nil while PluginsProblem says why they cannot be read.
	Selections     plugin.Selections
	PluginsProblem string
	SlackSummary   string

	// Problem is what is wrong with the JSON as it stands, or empty.
	Problem       string
	DropsComments bool
	CanUndoReset  bool
	Bindings      []Binding
	Literals      []Literal

	// Missing lists the required inputs that are empty, in the page's order.
	Missing []Field
}

// View derives the page from the draft, with one parse of JSON that is sound.
// KeyTyped says whether the browser holds a typed key.
func (d Draft) View(keyTyped bool) View {
	v := View{
		NeedsBaseURL:    d.Provider == provider.Compatible,
		Methods:         d.methods(),
		KeySources:      d.keySources(),
		OffersKeepKey:   d.offersKeepKey(),
		CredentialField: d.credentialField(),
		KeyScope:        d.KeyScope(),
		ModelField:      d.modelField(),
		Models:          d.models(),
		CanUndoReset:    d.BeforeReset != "",
	}

	doc, problem := d.document()
	if problem != nil {
		// The sections below keep their shape while someone is in mid-edit.
		doc = d.lastGoodDocument()
	}
	survey := doc.Survey()
	v.Target, v.DropsComments, v.Bindings = harness.Calling(d.Harness, d.target(doc)), doc.HasComments(), d.bindings(survey)
	if problem == nil {
		problem = fault.Join(doc.CheckRewrite(v.Target, d.Harness), doc.CheckHarness(), survey.Err())
		v.Literals = literals(survey)
	}
	if problem != nil {
		v.Problem = fault.From(problem).Message
	}
	v.NeedsGateway = d.Harness == harness.Codex && (d.BrowserChat || doc.NeedsGateway())
	v.SlackSummary = slackSummary(doc)
	if v.Selections, problem = d.Selections(); problem != nil {
		v.PluginsProblem = fault.From(problem).Message
	}
	v.Missing = d.missing(keyTyped, v.Bindings)
	return v
}

// KeyScope is [View.KeyScope], for a caller that needs nothing else.
func (d Draft) KeyScope() string {
	return string(d.Provider) + "/" + d.ProviderName + "/" + string(d.Method)
}

func literals(survey configuration.Survey) []Literal {
	var found []Literal
	for _, path := range survey.Literals {
		found = append(found, Literal{Pointer: path.Pointer(), Path: path.String()})
	}
	return found
}

func (d Draft) missing(keyTyped bool, bindings []Binding) []Field {
	var fields []Field
	if d.agentName() == "" {
		fields = append(fields, FieldName)
	}
	if d.lacksBaseURL() {
		fields = append(fields, FieldBaseURL)
	}
	if _, err := d.Credential(keyTyped); err != nil {
		fields = append(fields, d.credentialField())
	}
	if d.checkModelGiven() != nil {
		fields = append(fields, d.modelField())
	}
	for _, binding := range bindings {
		if binding.isMissing() {
			fields = append(fields, binding.Field)
		}
	}
	return fields
}
