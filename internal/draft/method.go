package draft

import (
	"slices"

	"berth/internal/harness"
	"berth/internal/provider"
)

// Method is how an Agent proves itself to its provider.
type Method string

// The authentication methods.
const (
	APIKey      Method = "api_key"
	NoKey       Method = "none"
	AccessToken Method = "codex_pat"
	// IssuedAccount is a service account whose token an administrator has stored.
	IssuedAccount Method = "service_account"
	ChatGPT       Method = "chatgpt"
	// Operator leaves the key to the Compute Driver. The form keeps it, but never offers it anew.
	Operator Method = "runtime"
)

var methodLabels = map[Method]string{
	APIKey: "API key", NoKey: "No key", AccessToken: "Service account token",
	IssuedAccount: "Issued account", ChatGPT: "ChatGPT sign-in", Operator: "Operator-managed",
}

// Label is the method's name for people.
func (m Method) Label() string { return methodLabels[m] }

// methods lists what the provider and the Harness accept, with the default first.
func (d Draft) methods() []Method {
	methods := []Method{APIKey, NoKey}
	switch {
	case d.Pinned:
		return []Method{Operator}
	case d.Provider == provider.OpenAI && d.Harness == harness.Codex:
		methods = []Method{APIKey, AccessToken, IssuedAccount, ChatGPT}
	case d.Provider.NeedsKey():
		methods = []Method{APIKey}
	case d.Provider == provider.Echo:
		methods = []Method{NoKey, APIKey}
	}
	if d.Method == Operator && d.Harness == harness.OpenClaw {
		methods = append(methods, Operator)
	}
	return methods
}

// ChooseMethod picks the authentication method, which resets the credential
// and the model. It never touches the JSON, so it works whatever that holds.
type ChooseMethod struct{ Method Method }

func (a ChooseMethod) apply(d Draft) (Draft, error) {
	if a.Method == d.Method {
		return d, nil
	}
	if !slices.Contains(d.methods(), a.Method) {
		return d, refuse(FieldMethod, "Choose an authentication method that %s accepts", d.Provider.Label())
	}
	d = d.withMethod(a.Method)
	// The model stays where there is no other, or none could be chosen now.
	if d.Provider != provider.Echo && d.canRewrite() {
		d = d.withoutModel()
	}
	return d, nil
}

// withMethod leaves the issued account, which is used under no other method.
func (d Draft) withMethod(method Method) Draft {
	d.Method, d.KeySource, d.SecretID, d.SourceID = method, TypedKey, "", ""
	return d
}
