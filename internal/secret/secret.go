// Package secret keeps values that may be used but never read back.
//
// A value is sealed to its Secret's ID. It leaves this package only through
// [Service.Open] and [Service.Unseal], on its way to a provider or an Agent's process.
package secret

import (
	"time"

	"berth/internal/fault"
)

// Secret describes a stored value without holding it.
type Secret struct {
	ID          string `json:"id"`
	NamespaceID string `json:"namespaceId"`
	Name        string `json:"name"`
	Ref         Ref    `json:"ref"`
	// Protected means that it is a repository's token, which only the Git Proxy may send.
	Protected bool `json:"protected,omitempty"`
	// Generation counts the values that the Secret has had.
	Generation int       `json:"generation"`
	CreatedAt  time.Time `json:"createdAt"`
	UpdatedAt  time.Time `json:"updatedAt"`
}

// Ref is how other resources refer to a Secret.
type Ref struct {
	Kind        string `json:"kind"`
	NamespaceID string `json:"namespaceId"`
	ID          string `json:"id"`
}

// RefTo refers to the Secret with the given ID.
func RefTo(namespaceID, id string) Ref { return Ref{Kind: "secret", NamespaceID: namespaceID, ID: id} }

// Check refuses a reference, found at path, that cannot name a Secret of the Namespace.
func (r Ref) Check(path, namespaceID string) error {
	switch {
	case r.Kind != "secret":
		return fault.Invalid(path+"/kind", "A reference to a Secret must have the kind “secret”")
	case r.NamespaceID != namespaceID:
		return fault.Invalid(path+"/namespaceId", "This Secret is in another Namespace. Choose one from this Namespace")
	case r.ID == "":
		return fault.Invalid(path+"/id", "Enter the Secret's ID")
	}
	return nil
}

// Input is a new Secret.
type Input struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Patch changes the fields that are not nil.
type Patch struct {
	Name  *string `json:"name,omitempty"`
	Value *string `json:"value,omitempty"`
}
