package draft

import (
	"slices"

	"berth/internal/naming"
	"berth/internal/provider"
)

// Method is how an Agent proves itself to its provider.
type Method string

// The authentication methods.
const (
	APIKey Method = "api_key"
	NoKey  Method = "none"
)

// Label is the method's name for people.
func (m Method) Label() string {
	if m == NoKey {
		return "No key"
	}
	return "API key"
}

// KeySource is where an API key comes from.
type KeySource string

// The sources of an API key.
const (
	TypedKey  KeySource = "typed"
	SecretKey KeySource = "secret"
)

// KeySources lists the sources in the order in which they are offered.
func KeySources() []KeySource { return []KeySource{TypedKey, SecretKey} }

// Label is the source's name for people.
func (s KeySource) Label() string {
	if s == SecretKey {
		return "Use a Secret"
	}
	return "Type a key"
}

// methods lists what the provider accepts, with its default first.
func (d Draft) methods() []Method {
	switch {
	case d.Provider.NeedsKey():
		return []Method{APIKey}
	case d.Provider == provider.Echo:
		return []Method{NoKey, APIKey}
	}
	return []Method{APIKey, NoKey}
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

func (d Draft) withMethod(method Method) Draft {
	d.Method, d.KeySource, d.SecretID = method, TypedKey, ""
	return d
}

// ChooseKeySource switches between a typed key and a Secret. A chosen Secret
// is remembered, but used only while it is the source.
type ChooseKeySource struct{ Source KeySource }

func (a ChooseKeySource) apply(d Draft) (Draft, error) {
	if !slices.Contains(KeySources(), a.Source) {
		return d, refuse(FieldKeySource, "Choose whether to type a key or use a Secret")
	}
	d.KeySource = a.Source
	return d, nil
}

// ChooseSecret makes a Secret the model credential. An empty ID clears it.
type ChooseSecret struct{ ID string }

func (a ChooseSecret) apply(d Draft) (Draft, error) {
	if a.ID == "" || d.Method != APIKey {
		d.SecretID = ""
		return d, nil
	}
	if err := checkSecretID(FieldSecret, a.ID); err != nil {
		return d, err
	}
	return d.withSecret(a.ID), nil
}

func (d Draft) withSecret(id string) Draft {
	d.Method, d.KeySource, d.SecretID = APIKey, SecretKey, id
	return d
}

// checkSecretID also keeps a key that was pasted into a picker out of the draft.
func checkSecretID(f Field, id string) error {
	if !naming.IsID("sec", id) {
		return refuse(f, "Choose a Secret from the list")
	}
	return nil
}

// Credential is the model credential to save. The zero value means no key.
type Credential struct {
	// Typed asks for the typed key to be saved as a new Secret.
	Typed    bool
	SecretID string
}

// Credential returns what the form stands for, or asks for what it lacks.
func (d Draft) Credential(keyTyped bool) (Credential, error) {
	switch {
	case d.Method == NoKey:
		return Credential{}, nil
	case d.KeySource == TypedKey && keyTyped:
		return Credential{Typed: true}, nil
	case d.KeySource == TypedKey:
		return Credential{}, refuse(FieldKey, "Enter an API key")
	case d.SecretID == "":
		return Credential{}, refuse(FieldSecret, "Choose the Secret that holds the API key")
	}
	return Credential{SecretID: d.SecretID}, nil
}

func (d Draft) credentialField() Field {
	switch {
	case d.Method == NoKey:
		return FieldMethod
	case d.KeySource == SecretKey:
		return FieldSecret
	}
	return FieldKey
}
