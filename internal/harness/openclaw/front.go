package openclaw

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"berth/internal/compute"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/plugin"
	"berth/internal/provider"
)

// codexID names the plugin, its runtime, and the provider whose models it runs
// with whatever address and key Codex has.
const codexID = string(harness.Codex)

// LaunchFront returns a gateway that hands each turn to the Codex app-server on
// at.CompanionPort, presenting spec.Token. The model key and the Agent's plugins
// are for Codex alone. codexProvider is its own ID for the Agent's provider.
func (h *Harness) LaunchFront(spec harness.Spec, at compute.Placement, codexProvider string) (compute.Process, error) {
	if err := checkCodexKeepsPlugins(spec); err != nil {
		return compute.Process{}, err
	}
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

// checkCodexKeepsPlugins refuses a tool policy beside plugins. The gateway cannot
// apply one to Codex's own tools, so it would switch the plugins off instead.
func checkCodexKeepsPlugins(spec harness.Spec) error {
	enabled := slices.ContainsFunc(slices.Collect(maps.Values(spec.Plugins)), func(s plugin.Selection) bool { return s.Enabled })
	config, err := decodeValues(spec.Values)
	if err != nil || !enabled {
		return err
	}
	for _, key := range []string{"allow", "deny"} {
		if len(list(section(config, "tools"), key)) > 0 {
			return fault.New(fault.InvalidRequest,
				"Codex cannot use plugins behind a gateway that has tools.%s. Remove that from the Configuration, or turn the plugins off", key)
		}
	}
	return nil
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
