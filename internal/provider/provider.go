// Package provider knows the model providers: their addresses, their models,
// and how to try a key against them.
package provider

// Kind is a choice in the form's Provider field.
type Kind string

// The kinds of provider. Except for Compatible, which takes any other name,
// each is also the provider's name in a Configuration.
const (
	OpenAI     Kind = "openai"
	Anthropic  Kind = "anthropic"
	Compatible Kind = "compatible"
	Echo       Kind = "offline-echo"
)

// Kinds lists the providers in the order in which they are offered.
func Kinds() []Kind { return []Kind{OpenAI, Anthropic, Compatible, Echo} }

// Label is the provider's name for people.
func (k Kind) Label() string {
	switch k {
	case OpenAI:
		return "OpenAI"
	case Anthropic:
		return "Anthropic"
	case Echo:
		return "Offline echo"
	default:
		return "OpenAI-compatible"
	}
}

// NeedsKey reports whether the provider refuses calls without an API key.
func (k Kind) NeedsKey() bool { return k == OpenAI || k == Anthropic }

// API is a wire protocol, spelled as in a Configuration.
type API string

// The protocols that Berth can check a key with.
const (
	ChatCompletions API = "openai-completions"
	Responses       API = "openai-responses"
	Messages        API = "anthropic-messages"
)

// Target is a model and the place that serves it.
type Target struct {
	Kind Kind
	// Name is the provider's key in the Configuration.
	Name string
	// Model is the ID that the provider receives. It may contain slashes.
	Model string
	// BaseURL and API come from the Configuration for a Compatible provider.
	// For the others they are empty until [Client.Resolve] fills them in.
	BaseURL string
	API     API
}

// Ref is the model as a Configuration names it.
func (t Target) Ref() string { return t.Name + "/" + t.Model }
