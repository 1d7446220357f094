package agent

import (
	"berth/internal/connection"
	"berth/internal/fault"
	"berth/internal/secret"
)

const (
	// MethodPath is the field that holds the authentication method.
	MethodPath   = connection.KeyPath + "/method"
	sourcePath   = connection.KeyPath + "/source"
	sourceIDPath = connection.KeyPath + "/sourceId"
)

// Method is how a Harness comes by its model credential.
type Method string

// The authentication methods.
const (
	// MethodAPIKey hands the runtime the key itself.
	MethodAPIKey Method = "api_key"
	// MethodAccessToken hands Codex a service account's token.
	MethodAccessToken Method = "codex_pat"
	// MethodSource hands the runtime a placeholder for the Credential Gateway.
	MethodSource Method = "credential_source"
	// MethodOperator hands the runtime the key that the Compute Driver has.
	MethodOperator Method = "runtime"
)

// HarnessAuth says how the Harness gets its model key. Nil means no key. A
// [Proposal] may give the method alone, for what is still to be made.
type HarnessAuth struct {
	Method   Method      `json:"method"`
	Source   *secret.Ref `json:"source,omitempty"`
	SourceID string      `json:"sourceId,omitempty"`
}

// Through uses a Credential Source.
func Through(sourceID string) *HarnessAuth {
	return &HarnessAuth{Method: MethodSource, SourceID: sourceID}
}

// Is reports whether h has the given method.
func (h *HarnessAuth) Is(method Method) bool { return h != nil && h.Method == method }

// SecretID is the Secret whose value the runtime is handed, if any.
func (h *HarnessAuth) SecretID() string { return h.flat().secretID }

// CredentialSourceID is the Credential Source, if any.
func (h *HarnessAuth) CredentialSourceID() string { return h.flat().sourceID }

func (h *HarnessAuth) takesSecret() bool { return h.Is(MethodAPIKey) || h.Is(MethodAccessToken) }

func (h *HarnessAuth) checkShape() error {
	switch {
	case h == nil:
		return nil
	case !h.takesSecret() && !h.Is(MethodSource) && !h.Is(MethodOperator):
		return fault.Invalid(MethodPath, "Authentication method must be “%s”, “%s”, “%s” or “%s”. Use null for no key",
			MethodSource, MethodAPIKey, MethodAccessToken, MethodOperator)
	case h.Source != nil && !h.takesSecret():
		return fault.Invalid(sourcePath, "The method “%s” takes no Secret. Leave source out", h.Method)
	case h.SourceID != "" && !h.Is(MethodSource):
		return fault.Invalid(sourceIDPath, "The method “%s” takes no Credential Source. Leave sourceId out", h.Method)
	}
	return nil
}

// IsIssued reports whether the token is that of an issued account.
func (h *HarnessAuth) IsIssued() bool {
	return h.Is(MethodAccessToken) && h.flat().secretKind == secret.AccountKind
}

func (h *HarnessAuth) checkNamespace(namespaceID string) error {
	switch {
	case h == nil || h.Source == nil:
		return nil
	case h.IsIssued():
		return secret.RefTo(h.Source.NamespaceID, h.Source.ID).Check(sourcePath, namespaceID)
	}
	return h.Source.Check(sourcePath, namespaceID)
}

// flatAuth is a HarnessAuth as its columns hold it.
type flatAuth struct{ method, secretKind, secretID, sourceID string }

func (h *HarnessAuth) flat() (f flatAuth) {
	if h == nil {
		return f
	}
	if h.Source != nil {
		f.secretKind, f.secretID = h.Source.Kind, h.Source.ID
	}
	f.method, f.sourceID = string(h.Method), h.SourceID
	return f
}

func (f flatAuth) in(namespaceID string) *HarnessAuth {
	if f.method == "" {
		return nil
	}
	h := &HarnessAuth{Method: Method(f.method), SourceID: f.sourceID}
	if f.secretID != "" {
		h.Source = &secret.Ref{Kind: f.secretKind, NamespaceID: namespaceID, ID: f.secretID}
	}
	return h
}
