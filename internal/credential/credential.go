// Package credential keeps Credential Sources: a credential together with the
// one place that it may be sent to.
//
// An Agent that is bound to a source may use the credential through the gateway
// and never holds it. A source has no rights of its own. It lends those of
// whoever registered it: their use of the Secret, and their reach.
package credential

import (
	"cmp"
	"time"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/provider"
	"berth/internal/secret"
)

// Type says where a source's credential goes.
type Type string

// The types of source.
const (
	OpenAI     Type = "openai"
	Anthropic  Type = "anthropic"
	Compatible Type = "openai-compatible"
	// Bearer is a token for every path of one host.
	Bearer Type = "bearer"
	// ChatGPT is made by signing in, and holds tokens in place of a Secret.
	ChatGPT Type = "chatgpt"
)

// Types lists every Type.
func Types() []Type { return []Type{OpenAI, Anthropic, Compatible, Bearer, ChatGPT} }

// Label is the type's name for people.
func (t Type) Label() string {
	switch t {
	case Bearer:
		return "Bearer token"
	case ChatGPT:
		return "ChatGPT sign-in"
	default:
		return t.kind().Label()
	}
}

// HasAddress reports whether a source of this type has a typed address.
func (t Type) HasAddress() bool { return t == Compatible || t == Bearer }

// Holding returns the Secrets of a source of this type whose credential is in ref.
func (t Type) Holding(ref secret.Ref) map[string]secret.Ref {
	if t == Bearer {
		return map[string]secret.Ref{"token": ref}
	}
	return map[string]secret.Ref{"api_key": ref}
}

func (t Type) kind() provider.Kind {
	switch t {
	case OpenAI, ChatGPT:
		return provider.OpenAI
	case Anthropic:
		return provider.Anthropic
	default:
		return provider.Compatible
	}
}

// State says whether a source can be used.
type State string

// The states of a source.
const (
	Ready State = "ready"
	// SignedOut is a ChatGPT sign-in that OpenAI no longer honours.
	SignedOut State = "signed_out"
)

// Config is what a source needs besides its credential.
type Config struct {
	BaseURL string `json:"baseUrl,omitempty" doc:"For the types openai-compatible and bearer."`
}

// Source describes a Credential Source without holding its credential.
type Source struct {
	ID          string                `json:"id"`
	NamespaceID string                `json:"namespaceId"`
	Name        string                `json:"name"`
	Type        Type                  `json:"type"`
	Config      Config                `json:"config"`
	Secrets     map[string]secret.Ref `json:"secrets"`
	State       State                 `json:"state"`
	CreatedAt   time.Time             `json:"createdAt"`

	registrant access.Actor
	// generation is that of the value which the registrant sent to the address.
	generation int
}

// SecretID is the ID of the source's Secret. A ChatGPT sign-in has none.
func (s Source) SecretID() string {
	for _, ref := range s.Secrets {
		return ref.ID
	}
	return ""
}

// Serves returns a fault unless the source leads to the provider of target.
func (s Source) Serves(target provider.Target) error {
	switch {
	case s.Type.kind() != target.Kind, s.Type == Bearer && target.API == provider.Messages:
		return fault.Invalid("", "The Credential Source “%s” is of the type %s, which does not fit this %s model. Choose another",
			s.Name, s.Type.Label(), target.Kind.Label())
	case s.Type.HasAddress() && !s.leadsTo(target):
		return fault.Invalid("", "The Credential Source “%s” sends its key to %s, which is not this model's address. Choose another",
			s.Name, s.Config.BaseURL)
	}
	return nil
}

func (s Source) leadsTo(target provider.Target) bool {
	own, ownErr := s.Type.address(s.Config.BaseURL, target.API)
	wanted, err := s.Type.address(target.BaseURL, target.API)
	return ownErr == nil && err == nil && own == wanted
}

// Input is a new source.
type Input struct {
	Name    string                `json:"name"`
	Type    Type                  `json:"type" doc:"openai, anthropic, openai-compatible or bearer."`
	Config  Config                `json:"config,omitzero" required:"false"`
	Secrets map[string]secret.Ref `json:"secrets" doc:"One Secret: api_key, or token for the type bearer."`
}

// ForKey is the source that takes key to the provider of target. Offline echo
// is inside Berth, and can have none.
func ForKey(name string, target provider.Target, key secret.Ref) Input {
	in := Input{Name: name}
	switch target.Kind {
	case provider.OpenAI:
		in.Type = OpenAI
	case provider.Anthropic:
		in.Type = Anthropic
	default:
		// The address as it will be stored. One that cannot be is refused by Create.
		stored, _ := Compatible.address(target.BaseURL, provider.ChatCompletions)
		in.Type, in.Config.BaseURL = Compatible, cmp.Or(stored, target.BaseURL)
	}
	in.Secrets = in.Type.Holding(key)
	return in
}

// Patch changes the fields that are not nil.
type Patch struct {
	Name    *string               `json:"name,omitempty"`
	Config  *Config               `json:"config,omitempty"`
	Secrets map[string]secret.Ref `json:"secrets,omitempty"`
}
