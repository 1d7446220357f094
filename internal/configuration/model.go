package configuration

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/jsondoc"
	"berth/internal/provider"
)

var (
	modelPath     = jsondoc.Path{"agents", "defaults", "model"}
	primaryPath   = modelPath.To("primary")
	fallbacksPath = modelPath.To("fallbacks")
	settingsPath  = jsondoc.Path{"agents", "defaults", "models"}
)

func providerPath(name string, rest ...string) jsondoc.Path {
	return append(jsondoc.Path{"models", "providers", name}, rest...)
}

// APIKeyPath is where a document may hold the named provider's key.
func APIKeyPath(name string) jsondoc.Path { return providerPath(name, "apiKey") }

// Model returns the primary model of values and the place that serves it.
func Model(values json.RawMessage) (provider.Target, error) {
	doc, err := ParseDocument(string(values))
	if err != nil {
		return provider.Target{}, err
	}
	return doc.Model()
}

// Model is [Document.Primary] made ready for use: it refuses a model that
// cannot run, and normalizes the base URL.
func (d Document) Model() (provider.Target, error) {
	target := d.Primary()
	if target.Model == "" {
		return provider.Target{}, refuseAt(modelPath, "Set %s to a provider and a model ID, as in openai/%s", modelPath, provider.OpenAI.Models()[0].ID)
	}
	target, addressErr := withNormalAddress(target)
	if err := fault.Join(addressErr, d.CheckHarness()); err != nil {
		return provider.Target{}, err
	}
	return harness.Calling(d.Harness(), target), nil
}

func withNormalAddress(target provider.Target) (_ provider.Target, err error) {
	if target.Kind != provider.Compatible {
		return target, nil
	}
	path := providerPath(target.Name, "baseUrl")
	if target.BaseURL == "" {
		return target, refuseAt(path, "Set %s to the address of the model's provider", path)
	}
	if target.BaseURL, err = provider.NormalizeBaseURL(target.BaseURL, target.API); err != nil {
		return target, refuseAt(path, "Correct %s. %s", path, fault.From(err).Message)
	}
	return target, nil
}

// Primary reads the primary model as it is written. It returns the zero Target
// unless the document names both a provider and a model.
func (d Document) Primary() provider.Target {
	name, id, _ := strings.Cut(d.primaryRef(), "/")
	if name == "" || id == "" {
		return provider.Target{}
	}
	target := d.Provider(name)
	target.Model = id
	return target
}

func (d Document) primaryRef() string {
	return cmp.Or(d.at(modelPath).Text(), d.at(primaryPath).Text())
}

// Provider reads the named provider as it is written, with no model. A
// well-known name with a base URL of its own is just another endpoint.
func (d Document) Provider(name string) provider.Target {
	block := d.at(providerPath(name))
	kind, baseURL := provider.Kind(name), block.At("baseUrl").Text()
	if baseURL == "" && kind != provider.Compatible && slices.Contains(provider.Kinds(), kind) {
		return provider.Target{Kind: kind, Name: name}
	}
	api := cmp.Or(provider.API(block.At("api").Text()), provider.ChatCompletions)
	return provider.Target{Kind: provider.Compatible, Name: name, BaseURL: baseURL, API: api}
}

func indexOfModel(list *jsondoc.Value, id string) int {
	return slices.IndexFunc(list.Children(), func(entry *jsondoc.Value) bool { return entry.At("id").Text() == id })
}
