package draft

import (
	"slices"
	"strings"

	"berth/internal/configuration"
	"berth/internal/harness"
	"berth/internal/provider"
)

// customProvider is the name that the form gives to a Compatible provider.
const customProvider = "custom"

// ChooseProvider picks the provider, which resets the Harness, the credential and the model.
// It is refused while a model of that provider could not be written.
type ChooseProvider struct{ Kind provider.Kind }

func (a ChooseProvider) apply(d Draft) (Draft, error) {
	if a.Kind == d.Provider {
		return d, nil
	}
	if !slices.Contains(provider.Kinds(), a.Kind) {
		return d, refuse(FieldProvider, "Choose a provider from the list")
	}
	doc, err := d.document()
	if err != nil {
		return d, err
	}
	target := providerOfKind(doc, a.Kind)
	if err := doc.CheckRewrite(target, harness.OpenClaw); err != nil {
		return d, at(FieldJSON, err)
	}

	next := d.withProvider(target)
	next.Fallbacks = joinIDs(doc.Fallbacks(target.Name))
	if a.Kind == provider.Echo {
		if next, err = next.withListedModel(a.Kind.Models()[0].ID); err != nil {
			return d, err
		}
	}
	return next, nil
}

// providerOfKind prefers an endpoint that the JSON has already, so that
// switching away and back brings its base URL back.
func providerOfKind(doc configuration.Document, kind provider.Kind) provider.Target {
	if kind != provider.Compatible {
		return provider.Target{Kind: kind, Name: string(kind)}
	}
	if primary := doc.Primary(); primary.Kind == kind {
		return primary
	}
	return doc.Provider(customProvider)
}

// withProvider drops everything that was chosen for the previous provider.
func (d Draft) withProvider(target provider.Target) Draft {
	d.Provider, d.ProviderName, d.BaseURL = target.Kind, target.Name, target.BaseURL
	d.Listed, d.PrefersManual, d.Fallbacks = nil, false, ""
	if !d.Pinned {
		d.Harness = harness.OpenClaw
	}
	d.Method, d.AccountID = "", ""
	return d.withMethod(d.methods()[0]).withoutModel()
}

func (d Draft) usesProvider(target provider.Target) bool {
	return d.Provider == target.Kind && d.ProviderName == target.Name
}

// target is the form's model at the address that doc has for its provider.
func (d Draft) target(doc configuration.Document) provider.Target {
	target := provider.Target{Kind: d.Provider, Name: d.ProviderName, Model: d.Model}
	if d.Provider == provider.Compatible {
		written := doc.Provider(d.ProviderName)
		target.API = written.API
		if baseURL, err := provider.NormalizeBaseURL(written.BaseURL, written.API); err == nil {
			target.BaseURL = baseURL
		}
	}
	return target
}

// SetBaseURL is typing the address of a Compatible provider.
type SetBaseURL struct{ Text string }

func (a SetBaseURL) apply(d Draft) (Draft, error) {
	if d.Provider != provider.Compatible {
		return d, nil
	}
	d.BaseURL = a.Text
	if d.lacksBaseURL() {
		// An emptied input is on its way to a new value; submit asks for it.
		return d, nil
	}
	return d.settleBaseURL()
}

func (d Draft) lacksBaseURL() bool {
	return d.Provider == provider.Compatible && strings.TrimSpace(d.BaseURL) == ""
}

func (d Draft) settleBaseURL() (Draft, error) {
	if d.Provider != provider.Compatible {
		return d, nil
	}
	target := d.target(d.lastGoodDocument())
	baseURL, err := provider.NormalizeBaseURL(d.BaseURL, target.API)
	if err != nil || baseURL == target.BaseURL {
		return d, at(FieldBaseURL, err)
	}
	target.BaseURL = baseURL
	d, err = d.rewrite(func(doc configuration.Document) (configuration.Document, error) { return doc.WithBaseURL(target) })
	if err == nil {
		d.Listed = nil
	}
	return d, err
}
