package importing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/legacy"
	"berth/internal/provider"
)

// knownProviders are those that OpenClaw needs no settings for, and whose
// protocol Berth speaks. Berth has the addresses of the first two itself.
var knownProviders = map[string]struct {
	variable, baseURL string
	api               provider.API
}{
	"openai":      {"OPENAI_API_KEY", "", provider.Responses},
	"anthropic":   {"ANTHROPIC_API_KEY", "", provider.Messages},
	"openrouter":  {"OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", provider.ChatCompletions},
	"xai":         {"XAI_API_KEY", "https://api.x.ai/v1", provider.Responses},
	"together":    {"TOGETHER_API_KEY", "https://api.together.xyz/v1", provider.ChatCompletions},
	"huggingface": {"HF_TOKEN", "https://router.huggingface.co/v1", provider.ChatCompletions},
	"nvidia":      {"NVIDIA_API_KEY", "https://integrate.api.nvidia.com/v1", provider.ChatCompletions},
}

var providersPath = jsondoc.Path{"models", "providers"}

// settleModel leaves the agent with a model that Berth can run, or with none.
func (a *newAgent) settleModel(ctx context.Context) error {
	model := modelObject(a.at(modelPath...))
	ref := a.unalias(model.At("primary").Text())
	if ref == "" {
		a.set(modelPath, nil)
		a.note("The model", "The settings name none. Choose one under Edit before you deploy")
		return nil
	}
	a.set(modelPath, model.With(jsondoc.Path{"primary"}, jsondoc.NewString(ref)))
	target, err := a.runnable(ctx, ref)
	if fault.Is(err, fault.Internal) {
		return err
	} else if err != nil {
		a.set(modelPath, nil)
		a.note("The model", fault.From(err).Message+". The Agent has no model until you choose one under Edit")
		return nil
	}
	a.model = target
	a.drop(func(path jsondoc.Path, v *jsondoc.Value) string {
		if len(path) == len(modelPath)+2 && slices.Equal(path[:len(path)-1], modelPath.To("fallbacks")) {
			name, _, isQualified := strings.Cut(a.unalias(v.Text()), "/")
			if _, isKnown := knownProviders[name]; isQualified && !isKnown && a.at(providersPath.To(name, "baseUrl")...) == nil {
				return lacking(name).Error()
			}
		}
		return ""
	})
	return nil
}

func (a *newAgent) unalias(ref string) string {
	for _, model := range a.at(defaultsPath.To("models")...).Children() {
		if ref != "" && strings.EqualFold(model.At("alias").Text(), ref) {
			return model.Key()
		}
	}
	return strings.TrimSpace(ref)
}

func lacking(name string) error {
	return fault.Invalid("", "Berth does not run the provider “%.40s”. If it has an OpenAI-compatible address, that will do", name)
}

// runnable returns the primary model, after writing out what OpenClaw knows of its provider.
func (a *newAgent) runnable(ctx context.Context, ref string) (provider.Target, error) {
	name, id, _ := strings.Cut(ref, "/")
	if id == "" {
		return provider.Target{}, fault.Invalid("", "It names no provider, as openai/ or anthropic/ before the model's ID would")
	}
	block, known := providersPath.To(name), knownProviders[name]
	if address := cmp.Or(a.at(block.To("baseUrl")...).Text(), known.baseURL); address != "" {
		a.set(block.To("baseUrl"), jsondoc.NewString(address))
		a.set(block.To("api"), jsondoc.NewString(cmp.Or(a.at(block.To("api")...).Text(), string(cmp.Or(known.api, provider.ChatCompletions)))))
		a.set(block.To("models"), cmp.Or(a.at(block.To("models")...), jsondoc.NewArray()))
	}
	doc, err := configuration.ParseDocument(string(a.settings.JSON()))
	if err != nil {
		return provider.Target{}, err
	}
	spoken := []provider.API{provider.ChatCompletions, provider.Responses, provider.Messages}
	if written := doc.Primary(); written.Kind == provider.Compatible && (written.BaseURL == "" || !slices.Contains(spoken, written.API)) {
		return provider.Target{}, lacking(name)
	}
	target, err := doc.Model()
	if err != nil {
		return provider.Target{}, err
	}
	return target, a.Connections.Permit(ctx, a.actor, target)
}

// takeProviderKeys puts the model's key behind the gateway. Another provider's
// key goes to the Agent only if it calls that provider. The rest are only stored.
func (a *newAgent) takeProviderKeys() {
	for _, profile := range a.Profiles {
		if profile.Key == nil {
			a.note("The sign-in "+profile.ID, "An OAuth or subscription sign-in cannot be moved. Give the Agent an API key, or sign in to ChatGPT, under Edit")
		}
	}
	for _, name := range a.providers() {
		path := configuration.APIKeyPath(name)
		first := a.providerKey(name)
		a.set(path, nil)
		switch {
		case name == a.model.Name && a.model.Kind != provider.Echo:
			if a.modelKey = first; first == nil {
				a.note("The key for "+name, fmt.Sprintf("The home has none. If the provider needs one, put it in the home's .env as %s, or give it to the Agent under Edit", keyVariable(name)))
			}
		case first != nil && a.calls(name):
			a.set(path, a.referTo(first, keyVariable(name)))
			a.note("The Credential Gateway for "+name, "It guards the primary model's key only, so the Agent's process holds this one")
		}
	}
}

// providers names every provider that the agent may have a key for.
func (a *newAgent) providers() (names []string) {
	for _, block := range a.at(providersPath...).Children() {
		names = append(names, block.Key())
	}
	for _, profile := range a.Profiles {
		names = append(names, profile.Provider)
	}
	for name := range knownProviders {
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func keyVariable(providerName string) string {
	return cmp.Or(knownProviders[providerName].variable, configuration.EnvNameFor(configuration.APIKeyPath(providerName), nil))
}

// providerKey keeps each of a provider's keys, and returns the one that OpenClaw would try first.
func (a *newAgent) providerKey(name string) *key {
	path, variable := configuration.APIKeyPath(name), keyVariable(name)
	written := a.at(path...)
	if _, isVariable := a.variables[written.Text()]; isVariable {
		// Older settings give a variable's bare name.
		written = jsondoc.NewString("${" + written.Text() + "}")
	}
	inline := a.keyAt(path, written, variable, path.String())

	var saved []*key
	for _, profile := range a.profilesFor(name) {
		saved = append(saved, a.keyAt(path, profile.Key, variable, "the auth profile "+profile.ID))
	}
	var ambient *key
	if v, isSet := a.variables[variable]; isSet {
		ambient = a.keep(variable, v.from, v.value)
	}
	if a.at(providersPath.To(name, "auth")...).Text() == "api-key" && inline != nil {
		return inline
	}
	return cmp.Or(append(saved, inline, ambient)...)
}

// profilesFor puts first those that auth.order lists.
func (a *newAgent) profilesFor(name string) []legacy.Profile {
	order := a.home.Settings.At("auth", "order", name).Children()
	place := func(profile legacy.Profile) int {
		if i := slices.IndexFunc(order, func(id *jsondoc.Value) bool { return id.Text() == profile.ID }); i >= 0 {
			return i
		}
		return len(order)
	}
	profiles := slices.DeleteFunc(slices.Clone(a.Profiles), func(profile legacy.Profile) bool { return profile.Provider != name })
	slices.SortStableFunc(profiles, func(x, y legacy.Profile) int { return cmp.Compare(place(x), place(y)) })
	return profiles
}

// calls reports whether a setting chooses the provider, or one of its models.
func (a *newAgent) calls(name string) (found bool) {
	a.settings.Walk(func(path jsondoc.Path, v *jsondoc.Value) bool {
		chosen := v.Text()
		if slices.Contains(path, "fallbacks") {
			chosen = a.unalias(chosen)
		}
		found = found || strings.HasPrefix(chosen, name+"/") || v.Key() == "provider" && chosen == name
		return !found && !slices.Equal(path, providersPath)
	})
	return found
}
