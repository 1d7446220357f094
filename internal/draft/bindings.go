package draft

import (
	"maps"
	"slices"
	"strings"

	"berth/internal/configuration"
)

// Binding is a variable that the Agent needs, and the Secret chosen for it.
type Binding struct {
	Name  string
	Field Field
	// Path is where the JSON first refers to it, for people. It is empty for
	// one of [Draft.Standalone], which may be left without a Secret.
	Path     string
	SecretID string
}

func (d Draft) bindings(survey configuration.Survey) []Binding {
	var bindings []Binding
	add := func(name, path string) {
		bindings = append(bindings, Binding{name, BindingField(name), path, d.Bindings[name]})
	}
	for _, reference := range survey.References {
		add(reference.Name, reference.Path.String())
	}
	for _, name := range d.Standalone {
		if !slices.Contains(survey.Names(), name) {
			add(name, "")
		}
	}
	return bindings
}

// IsChannelToken reports whether the JSON first refers to it among the channels.
func (b Binding) IsChannelToken() bool { return strings.HasPrefix(b.Path, "channels.") }

func (b Binding) isMissing() bool { return b.SecretID == "" && b.Path != "" }

// BindSecret chooses the Secret for a variable, or none for an empty ID. A
// variable that the form does not show is ignored.
type BindSecret struct{ Name, SecretID string }

func (a BindSecret) apply(d Draft) (Draft, error) {
	if !slices.Contains(d.Standalone, a.Name) && !slices.Contains(d.lastGoodDocument().Survey().Names(), a.Name) {
		return d, nil
	}
	if a.SecretID != "" {
		if err := checkSecretID(BindingField(a.Name), a.SecretID); err != nil {
			return d, err
		}
	}
	d.Bindings = with(d.Bindings, a.Name, a.SecretID)
	return d, nil
}

// Literal is the place of a credential that is written out in the JSON.
type Literal struct {
	// Pointer identifies it to [Draft.LiteralValue] and [MoveLiteral].
	Pointer string
	// Path is the same place for people.
	Path string
}

// LiteralValue reads a [Literal], so that a Secret can be made from it.
func (d Draft) LiteralValue(pointer string) (string, error) {
	_, literal, err := d.literal(pointer)
	return literal.Value, err
}

func (d Draft) literal(pointer string) (configuration.Document, configuration.Literal, error) {
	doc, err := d.document()
	if err != nil {
		return doc, configuration.Literal{}, err
	}
	literal, found := doc.Literal(pointer)
	if !found {
		return doc, literal, refuse(FieldJSON, "That credential is no longer in Configuration JSON")
	}
	return doc, literal, nil
}

// MoveLiteral swaps a [Literal] for the Secret that now holds its value. The
// current provider's key becomes the model credential; any other becomes a
// reference with a binding.
type MoveLiteral struct{ Pointer, SecretID string }

func (a MoveLiteral) apply(d Draft) (Draft, error) {
	if err := checkSecretID(FieldJSON, a.SecretID); err != nil {
		return d, err
	}
	doc, literal, err := d.literal(a.Pointer)
	if err != nil {
		return d, err
	}

	next := d
	if slices.Equal(literal.Path, configuration.APIKeyPath(d.ProviderName)) && d.usesProvider(doc.Provider(d.ProviderName)) {
		doc, err = doc.Without(literal.Path)
		next = d.withCredential(Credential{Method: APIKey, SecretID: a.SecretID, Register: d.KeepKey})
	} else {
		var name string
		doc, name, err = doc.WithReference(literal.Path, slices.Collect(maps.Keys(d.Bindings)))
		next.Bindings = with(d.Bindings, name, a.SecretID)
	}
	if err != nil {
		return d, at(FieldJSON, err)
	}
	next.JSON = doc.Text()
	return next, nil
}
