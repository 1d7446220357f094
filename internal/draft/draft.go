// Package draft holds the rules of the Create Agent form.
//
// The form's state is a [Draft], each thing that a person does is an [Action],
// and [Apply] gives the next draft. Nothing here does I/O. What the page shows
// is derived by [Draft.View], and what a submit will write by [Draft.Plan].
//
// The model appears twice: in the form's inputs and in the Configuration JSON.
// Changing an input rewrites the JSON, and editing the JSON moves the inputs.
// Where a rewrite is refused, the typed text is kept while the value in effect
// stays behind, until [Settle] brings them together.
//
// The path of every fault from this package is a [Field].
package draft

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"berth/internal/configuration"
	"berth/internal/harness"
	"berth/internal/manager/policy"
	"berth/internal/plugin"
	"berth/internal/provider"
	"berth/internal/repository"
	"berth/internal/workspace"
)

// Draft is the state of the form. It is a value: copies share maps and slices,
// so a change replaces them and never writes to them. Text is held as typed.
// A typed API key is never part of it.
type Draft struct {
	Name string `json:"name"`

	Provider provider.Kind `json:"provider"`
	// ProviderName is the provider's key in the JSON.
	ProviderName string `json:"providerName"`
	// BaseURL is the typed text. The JSON holds the address in effect.
	BaseURL string `json:"baseUrl,omitempty"`

	Harness harness.ID `json:"harness"`

	Method    Method    `json:"method"`
	KeySource KeySource `json:"keySource"`
	SecretID  string    `json:"secretId,omitempty"`
	SourceID  string    `json:"sourceId,omitempty"`
	AccountID string    `json:"accountId,omitempty"`
	// KeepKey keeps an API key from the Agent, behind a Credential Source.
	KeepKey bool `json:"keepKey,omitempty"`

	BrowserChat bool `json:"browserChat,omitempty"`
	DeployNow   bool `json:"deployNow,omitempty"`

	// Model is the ID in effect, and ModelText what the manual input holds.
	Model     string `json:"model,omitempty"`
	ModelText string `json:"modelText,omitempty"`
	// PrefersManual is the toggle. With no list, the model is manual anyway.
	PrefersManual bool `json:"prefersManual,omitempty"`
	// Listed is what a Compatible endpoint said that it serves.
	Listed []provider.Model `json:"listed,omitempty"`
	// Fallbacks is the typed text. The JSON holds the models in effect.
	Fallbacks string `json:"fallbacks,omitempty"`

	RepositoryAccess repository.Access `json:"repositoryAccess,omitzero"`
	// ManagerPermissions are nil for the default ones.
	ManagerPermissions policy.Rules `json:"managerPermissions,omitzero"`

	// Plugins is Plugin selections JSON, as typed.
	Plugins string `json:"plugins"`
	Dialog  Dialog `json:"dialog,omitzero"`
	Drawer  Drawer `json:"drawer,omitzero"`
	// Variables and PresetSecretID are for a Preset that has not been used yet.
	Variables      map[string]string `json:"variables,omitempty"`
	PresetSecretID string            `json:"presetSecretId,omitempty"`
	// Pinned means that an operator-managed Preset holds the method and the Harness.
	Pinned bool `json:"pinned,omitempty"`

	JSON string `json:"json"`
	// LastGoodJSON is set while JSON does not parse, to the last text that did.
	LastGoodJSON string `json:"lastGoodJson,omitempty"`
	// BeforeReset is the JSON that [UndoReset] would bring back.
	BeforeReset string `json:"beforeReset,omitempty"`

	// Bindings maps a variable's name to a Secret's ID. A choice outlives its
	// reference, so that retyping a line of JSON does not undo it.
	Bindings map[string]string `json:"bindings,omitempty"`
	// Standalone names the bindings of a reopened Agent that its JSON never
	// referred to. Its tools read them, so they are saved all the same.
	Standalone []string `json:"standalone,omitempty"`

	Files      workspace.Files `json:"files"`
	DefaultsID string          `json:"defaultsId"`
}

// New returns the empty form.
func New() Draft {
	d := Draft{KeepKey: true, DeployNow: true, Plugins: noPlugins, JSON: configuration.Starter(), Files: workspace.Defaults(), DefaultsID: workspace.DefaultsID()}
	return d.withProvider(provider.Target{Kind: provider.OpenAI, Name: string(provider.OpenAI)})
}

// Saved is an existing Agent or a rendered Preset, as far as the form goes.
type Saved struct {
	Name   string
	Values json.RawMessage
	// Harness counts only while Values have no model to say which it is.
	Harness harness.ID
	// Bindings maps variables to Secret IDs.
	Bindings    map[string]string
	Credential  Credential
	Pinned      bool
	Plugins     plugin.Selections
	BrowserChat bool
	Files       workspace.Files

	RepositoryAccess   repository.Access
	ManagerPermissions policy.Rules
}

// Reopen returns the form filled in from an existing Agent.
func Reopen(saved Saved) Draft {
	d := New()
	d.Name, d.Bindings, d.BrowserChat = saved.Name, maps.Clone(saved.Bindings), saved.BrowserChat
	maps.Copy(d.Files, saved.Files)
	d.RepositoryAccess, d.ManagerPermissions = saved.RepositoryAccess, saved.ManagerPermissions

	if len(saved.Plugins) > 0 {
		indented, _ := json.MarshalIndent(saved.Plugins, "", "  ") // It holds only text and booleans.
		d.Plugins = string(indented)
	}

	text := cmp.Or(string(saved.Values), d.JSON)
	if doc, err := configuration.ParseDocument(text); err == nil {
		text = doc.Indented()
		referenced := doc.Survey().Names()
		d.Standalone = slices.DeleteFunc(slices.Sorted(maps.Keys(saved.Bindings)), func(name string) bool {
			return slices.Contains(referenced, name)
		})
	}
	d = d.withTypedJSON(text)
	if d.Pinned = saved.Pinned; d.Model == "" {
		d.Harness = cmp.Or(saved.Harness, d.Harness)
	}
	// A method that does not suit the Configuration gives way to the default.
	return d.withCredential(saved.Credential).withHarness(d.Harness)
}

// with returns a copy of m in which key has value.
func with[M ~map[K]string, K comparable](m M, key K, value string) M {
	next := make(M, len(m)+1)
	maps.Copy(next, m)
	next[key] = value
	return next
}
