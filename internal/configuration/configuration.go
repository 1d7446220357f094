// Package configuration keeps the settings that an Agent's runtime is given.
//
// A Configuration is an OpenClaw settings document, stored with its key order
// and digits, together with the Secrets that its references stand for. The
// rules for reading and rewriting such a document are pure functions, shared by
// the stored operations and the form.
package configuration

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"berth/internal/fault"
	"berth/internal/secret"
)

// KindAgent is the only kind of Configuration.
const KindAgent = "agent"

// Configuration is a stored settings document.
type Configuration struct {
	ID          string `json:"id"`
	NamespaceID string `json:"namespaceId"`
	Kind        string `json:"kind"`
	// Generation counts its edits, from 1.
	Generation     int             `json:"generation"`
	Values         json.RawMessage `json:"values"`
	SecretBindings SecretBindings  `json:"secretBindings"`
	CreatedAt      time.Time       `json:"createdAt"`
}

// Input is a new Configuration.
type Input struct {
	Kind           string          `json:"kind" label:"Kind" validate:"eq=agent"`
	Values         json.RawMessage `json:"values"`
	SecretBindings SecretBindings  `json:"secretBindings,omitempty"`
}

// Patch replaces the parts that are not nil, if nobody else has since
// ExpectedGeneration was read.
type Patch struct {
	ExpectedGeneration int             `json:"expectedGeneration"`
	Values             json.RawMessage `json:"values,omitempty"`
	SecretBindings     SecretBindings  `json:"secretBindings,omitempty"`
}

// SecretBindings gives the Secret behind each environment variable.
type SecretBindings map[string]SecretBinding

// SecretBinding is where one variable's value comes from.
type SecretBinding struct {
	Source secret.Ref `json:"source"`
}

// BindSecrets makes bindings from variable names and the IDs of their Secrets.
func BindSecrets(namespaceID string, secretIDs map[string]string) SecretBindings {
	bindings := SecretBindings{}
	for name, id := range secretIDs {
		bindings[name] = SecretBinding{secret.RefTo(namespaceID, id)}
	}
	return bindings
}

// SecretIDs reverses [BindSecrets].
func (b SecretBindings) SecretIDs() map[string]string {
	ids := map[string]string{}
	for name, binding := range b {
		ids[name] = binding.Source.ID
	}
	return ids
}

// CheckNamespace refuses each binding that cannot name a Secret of the Namespace.
func (b SecretBindings) CheckNamespace(namespaceID string) error {
	return b.each(func(path string, ref secret.Ref) error { return ref.Check(path, namespaceID) })
}

func (b SecretBindings) names() []string { return slices.Sorted(maps.Keys(b)) }

func (b SecretBindings) each(check func(path string, ref secret.Ref) error) error {
	var problems []error
	for _, name := range b.names() {
		problems = append(problems, check(fault.Pointer("secretBindings", name, "source"), b[name].Source))
	}
	return fault.Join(problems...)
}
