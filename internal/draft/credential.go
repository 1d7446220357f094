package draft

import (
	"slices"

	"berth/internal/naming"
	"berth/internal/provider"
)

// KeySource is where a key or a token comes from.
type KeySource string

// The places that a key can come from.
const (
	TypedKey  KeySource = "typed"
	SecretKey KeySource = "secret"
	// GatewayKey is a Credential Source that exists already.
	GatewayKey KeySource = "source"
)

// Label is the choice for people.
func (s KeySource) Label() string {
	return map[KeySource]string{TypedKey: "Type a key", SecretKey: "Use a Secret", GatewayKey: "Use a Credential Source"}[s]
}

// keySources is empty for a method that takes no key of the author's.
func (d Draft) keySources() []KeySource {
	switch {
	case d.Method != APIKey && d.Method != AccessToken:
		return nil
	case d.gatewayServes():
		return []KeySource{TypedKey, SecretKey, GatewayKey}
	}
	return []KeySource{TypedKey, SecretKey}
}

// gatewayServes is false for Offline echo, which is inside Berth and ignores its key.
func (d Draft) gatewayServes() bool { return d.Method == APIKey && d.Provider != provider.Echo }

// ChooseKeySource switches between a typed key, a Secret and a Credential Source.
// What was chosen under one is remembered, but used only while that is in effect.
type ChooseKeySource struct{ Source KeySource }

func (a ChooseKeySource) apply(d Draft) (Draft, error) {
	switch offered := d.keySources(); {
	case slices.Contains(offered, a.Source):
		d.KeySource = a.Source
	case a.Source.Label() == "":
		return d, refuse(FieldKeySource, "Choose whether to type a key or use a Secret")
	}
	return d, nil
}

// ChooseSecret makes a Secret the model credential. An empty ID clears it.
type ChooseSecret struct{ ID string }

func (a ChooseSecret) apply(d Draft) (Draft, error) {
	if a.ID == "" || len(d.keySources()) == 0 {
		d.SecretID = ""
		return d, nil
	}
	if err := checkSecretID(FieldSecret, a.ID); err != nil {
		return d, err
	}
	d.KeySource, d.SecretID = SecretKey, a.ID
	return d, nil
}

// ChooseSource makes a Credential Source the model credential: one for an API
// key, or a ChatGPT sign-in. An empty ID clears it.
type ChooseSource struct{ ID string }

func (a ChooseSource) apply(d Draft) (Draft, error) {
	if a.ID != "" && !naming.IsID("cs", a.ID) {
		return d, refuse(FieldSource, "Choose a Credential Source from the list")
	}
	if d.Method == ChatGPT || d.gatewayServes() {
		d.SourceID = a.ID
	}
	return d, nil
}

// ChooseAccount picks an issued account, or none for an empty ID.
type ChooseAccount struct{ ID string }

func (a ChooseAccount) apply(d Draft) (Draft, error) {
	if a.ID != "" && !naming.IsID("sec", a.ID) {
		return d, refuse(FieldAccount, "Choose an account from the list")
	}
	d.AccountID = a.ID
	return d, nil
}

// checkSecretID also keeps a key that was pasted into a picker out of the draft.
func checkSecretID(f Field, id string) error {
	if !naming.IsID("sec", id) {
		return refuse(f, "Choose a Secret from the list")
	}
	return nil
}

// Credential is the model credential to save.
type Credential struct {
	Method Method
	// Typed asks for the typed key to be saved as a new Secret.
	Typed    bool
	SecretID string
	// Register asks for a new Credential Source to stand between the Agent and the key.
	Register bool
	SourceID string
}

// Credential returns what the form stands for, and asks for what it lacks.
func (d Draft) Credential(keyTyped bool) (Credential, error) {
	c, lacks := Credential{Method: d.Method, Register: d.offersKeepKey() && d.KeepKey}, false
	field := d.credentialField()
	switch field {
	case FieldKey:
		c.Typed, lacks = keyTyped, !keyTyped
	case FieldSecret:
		c.SecretID, lacks = d.SecretID, d.SecretID == ""
	case FieldAccount:
		c.SecretID, lacks = d.AccountID, d.AccountID == ""
	case FieldSource:
		c.SourceID, lacks = d.SourceID, d.SourceID == ""
	default:
	}
	if lacks {
		return c, refuse(field, "%s", d.askFor(field))
	}
	return c, nil
}

func (d Draft) askFor(field Field) string {
	switch {
	case d.Method == ChatGPT:
		return "Sign in with ChatGPT"
	case d.Method == IssuedAccount:
		return "Choose an issued account"
	case d.Method == AccessToken && field == FieldKey:
		return "Enter the service account's token"
	case d.Method == AccessToken:
		return "Choose the Secret that holds the token"
	case field == FieldKey:
		return "Enter an API key"
	case field == FieldSource:
		return "Choose a Credential Source"
	}
	return "Choose the Secret that holds the API key"
}

// withCredential reverses [Draft.Credential].
func (d Draft) withCredential(c Credential) Draft {
	d = d.withMethod(c.Method)
	switch {
	case c.Method == IssuedAccount:
		d.AccountID = c.SecretID
	case c.SourceID != "":
		d.KeySource, d.SourceID = GatewayKey, c.SourceID
	case c.SecretID != "":
		d.KeySource, d.SecretID, d.KeepKey = SecretKey, c.SecretID, c.Register
	}
	return d
}

func (d Draft) offersKeepKey() bool { return d.gatewayServes() && d.KeySource != GatewayKey }

func (d Draft) credentialField() Field {
	switch {
	case d.Method == NoKey, d.Method == Operator:
		return FieldMethod
	case d.Method == IssuedAccount:
		return FieldAccount
	case d.Method == ChatGPT, d.KeySource == GatewayKey:
		return FieldSource
	case d.KeySource == SecretKey:
		return FieldSecret
	}
	return FieldKey
}
