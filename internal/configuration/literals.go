package configuration

import (
	"slices"
	"strings"

	"berth/internal/jsondoc"
)

// IsCredentialSlot reports whether a string at path is a credential.
//
// OpenClaw lists its credential fields in
// docs/reference/secretref-credential-surface.md. They end in a few dozen
// keys, and matching those also covers plugins that it does not ship.
func IsCredentialSlot(path jsondoc.Path) bool {
	if len(path) == 0 {
		return false
	}
	key, parent := path[len(path)-1], parentKey(path)
	if parent == "headers" || parent == "env" || parent == "vars" {
		return NamesCredential(key)
	}
	switch key {
	case "apiKey", "encryptKey", "privateKey", "private_key", "identityData", "serviceAccount", "authTag",
		"token", "accessToken", "appToken", "authToken", "botToken", "pushToken", "userToken", "verificationToken", "webhookToken",
		"secret", "appSecret", "botSecret", "clientSecret", "signingSecret", "webhookSecret",
		"password", "apiPassword", "appPassword", "passphrase":
		return true
	case "key":
		return parent == "tls"
	case "value":
		return parent == "auth"
	}
	return false
}

// NamesCredential judges a header or a variable by its last word, so that
// GITHUB_TOKEN is a credential while TOKEN_FILE and MAX_TOKENS are not.
func NamesCredential(name string) bool {
	words := strings.Split(upperSnake(name), "_")
	switch words[len(words)-1] {
	case "KEY", "APIKEY", "TOKEN", "PAT", "SECRET", "PASSWORD", "PASSPHRASE", "CREDENTIAL", "AUTHORIZATION", "COOKIE":
		return !slices.Contains(words, "PUBLIC")
	}
	return false
}

func parentKey(path jsondoc.Path) string {
	if len(path) < 2 {
		return ""
	}
	return path[len(path)-2]
}

// Literal is a credential that is written out in a document.
type Literal struct {
	Path  jsondoc.Path
	Value string
}

// Literal finds the credential at a JSON pointer into the document. It finds
// nothing at any place that [Document.Survey] does not list.
func (d Document) Literal(pointer string) (Literal, bool) {
	for _, path := range d.Survey().Literals {
		if path.Pointer() == pointer {
			return Literal{path, d.at(path).Text()}, true
		}
	}
	return Literal{}, false
}

// WithReference replaces the value at path with a reference to a variable
// that is neither in use nor among taken, and returns that variable's name.
func (d Document) WithReference(path jsondoc.Path, taken []string) (Document, string, error) {
	name := EnvNameFor(path, slices.Concat(taken, d.Survey().Names()))
	edit := d.source.Edit()
	// Every slot takes this form; only some take the {source, id} object.
	edit.Set(path, "${"+name+"}")
	next, err := asDocument(edit.Done())
	return next, name, err
}

// Without removes the value at path.
func (d Document) Without(path jsondoc.Path) (Document, error) {
	edit := d.source.Edit()
	edit.Remove(path)
	return asDocument(edit.Done())
}
