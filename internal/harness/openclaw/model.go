package openclaw

import (
	"slices"
	"strings"

	"berth/internal/harness"
)

// placeholderKey goes to an endpoint that needs no key, since OpenClaw will not
// call a remote one without.
const placeholderKey = "no-key"

// applyModel describes the Agent's provider in full, so that a Configuration
// need only name its model.
func applyModel(config object, spec harness.Spec) {
	target := spec.Model
	section(config, "agents", "defaults", "model")["primary"] = target.Ref()

	provider := section(config, "models", "providers", target.Name)
	provider["baseUrl"] = target.BaseURL
	provider["api"] = target.API
	if spec.ModelKey != "" {
		provider["apiKey"] = envRef(keyVariable)
	}
	setDefault(provider, "apiKey", placeholderKey)
	// Left to itself, OpenClaw hands OpenAI's models to its Codex plugin.
	provider["agentRuntime"] = embeddedRuntime()

	for _, ref := range append([]string{target.Ref()}, fallbacks(config)...) {
		id, sameProvider := strings.CutPrefix(ref, target.Name+"/")
		if !sameProvider {
			continue
		}
		listModel(provider, id)
		// A model's own choice of runtime outranks its provider's.
		if settings, ok := lookup(config, "agents", "defaults", "models", ref).(object); ok {
			settings["agentRuntime"] = embeddedRuntime()
		}
	}
}

func embeddedRuntime() object { return object{"id": "openclaw"} }

// listModel adds id to the provider's models unless it is there. The entry is
// bare on purpose: OpenClaw fills in the limits of a model in its catalog.
func listModel(provider object, id string) {
	models, _ := provider["models"].([]any)
	if !slices.ContainsFunc(models, func(model any) bool { return lookup(model, "id") == id }) {
		provider["models"] = append(models, object{"id": id, "name": id})
	}
}

// fallbacks lists the models to try after the primary, each as "provider/id".
func fallbacks(config object) []string {
	listed, _ := lookup(config, "agents", "defaults", "model", "fallbacks").([]any)
	var refs []string
	for _, each := range listed {
		if ref, ok := each.(string); ok {
			refs = append(refs, ref)
		}
	}
	return refs
}
