package openclaw

import (
	"maps"
	"strconv"
	"strings"

	"berth/internal/compute"
	"berth/internal/harness"
	"berth/internal/provider"
)

// codexID names the plugin, its runtime, and the provider whose models it runs
// with whatever address and key Codex has.
const codexID = string(harness.Codex)

// LaunchFront returns a gateway that hands each turn to the Codex app-server on
// at.CompanionPort, presenting spec.Token. The model key and the Agent's plugins
// are for Codex alone. codexProvider is its own ID for the Agent's provider.
func (h *Harness) LaunchFront(spec harness.Spec, at compute.Placement, codexProvider string) (compute.Process, error) {
	spec.ModelKey, spec.Plugins, spec.Servers = "", nil, nil
	gateway, err := h.launch(spec, at, func(config object) {
		applyCodexPlugin(config, at)
		applyCodexModels(config, spec.Model, codexProvider)
	})
	if err != nil {
		return compute.Process{}, err
	}
	return h.withOfficialPlugin(gateway, at, codexPlugin)
}

func applyCodexPlugin(config object, at compute.Placement) {
	plugins := section(config, "plugins")
	plugins["enabled"] = true
	include(plugins, "allow", codexID)
	// The memory plugin loads even when it is not allowed.
	if lookup(config, "memory", "search", "enabled") == false {
		setDefault(section(plugins, "slots"), "memory", "none")
	}

	entry := section(plugins, "entries", codexID)
	entry["enabled"] = true
	settings := section(entry, "config")
	maps.Copy(section(settings, "appServer"), object{
		"transport": "websocket",
		"url":       "ws://127.0.0.1:" + strconv.Itoa(at.CompanionPort),
		"authToken": envRef(tokenVariable),
	})
	// These would offer models and conversations that are not this Agent's.
	setDefault(settings, "discovery", object{"enabled": false})
	setDefault(settings, "sessionCatalog", object{"enabled": false})
}

// applyCodexModels moves the models of the Agent's provider to the plugin's.
// Under their own provider, OpenClaw would want the key or refuse them Codex.
func applyCodexModels(config object, target provider.Target, codexProvider string) {
	providers, defaults := section(config, "models", "providers"), section(config, "agents", "defaults")
	delete(providers, target.Name)
	// The schema requires an address, which the gateway does not call.
	served := object{"baseUrl": target.BaseURL, "api": provider.Responses}
	providers[codexID] = served

	move := func(ref string) string {
		id, sameProvider := strings.CutPrefix(ref, target.Name+"/")
		if !sameProvider {
			return ref
		}
		// The plugin takes what precedes a first slash for one of Codex's providers.
		if strings.Contains(id, "/") {
			id = codexProvider + "/" + id
		}
		listModel(served, id)
		moved, models := codexID+"/"+id, section(defaults, "models")
		if written, ok := models[ref]; ok {
			delete(models, ref)
			models[moved] = written
		}
		section(models, moved)["agentRuntime"] = object{"id": codexID}
		return moved
	}

	model := section(defaults, "model")
	model["primary"] = move(target.Ref())
	if refs := fallbacks(config); refs != nil {
		for i, ref := range refs {
			refs[i] = move(ref)
		}
		model["fallbacks"] = refs
	}
}
