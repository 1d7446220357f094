package openclaw

import (
	"slices"

	"berth/internal/plugin"
)

// The bundled plugins that have a switch of their own, besides the plugin's.
const (
	memoryID  = "memory-core"
	browserID = "browser"
)

// applyBundled loads the enabled plugins and no disabled one, whatever the
// Configuration says of them. It leaves every other plugin as it was.
func applyBundled(config object, selections plugin.Selections, manifests []manifest) {
	for _, m := range manifests {
		selection, selected := selections[m.ID]
		switch {
		case selection.Enabled:
			loadPlugin(config, m.ID)
			switchOnFeature(config, m.ID)
			applyToolSwitches(config, selection, m.Contracts.Tools)
		case selected:
			unloadPlugin(config, m.ID)
		}
	}
}

func loadPlugin(config object, id string) {
	plugins := section(config, "plugins")
	switch {
	case plugins["enabled"] == false:
		// The others were off, and stay so. A slot would outrank the list.
		plugins["enabled"], plugins["allow"] = true, []any{id}
		plugins["slots"] = object{"memory": "none"}
	case len(list(plugins, "allow")) > 0: // An empty list allows all.
		include(plugins, "allow", id)
	}
	if denied := list(plugins, "deny"); denied != nil {
		plugins["deny"] = slices.DeleteFunc(denied, func(each any) bool { return each == id })
	}
	section(plugins, "entries", id)["enabled"] = true
}

func unloadPlugin(config object, id string) {
	section(config, "plugins", "entries", id)["enabled"] = false
	if slot := lookup(config, "plugins", "slots", "memory"); id == memoryID && (slot == nil || slot == id) {
		section(config, "plugins", "slots")["memory"] = "none"
	}
}

// switchOnFeature sets what a loaded plugin needs in order to offer its tools.
func switchOnFeature(config object, id string) {
	switch id {
	case browserID:
		section(config, "browser")["enabled"] = true
	case memoryID:
		section(config, "plugins", "slots")["memory"] = id
		if search := section(config, "memory", "search"); search["enabled"] == false {
			search["enabled"] = true
			// Keywords alone: the default would want an OpenAI key for embeddings.
			setDefault(search, "provider", "none")
		}
	}
}

func applyToolSwitches(config object, selection plugin.Selection, tools []string) {
	for _, tool := range tools {
		if selection.For(tool).IsOff() {
			include(section(config, "tools"), "deny", tool)
		} else {
			offerTools(config, tool)
		}
	}
}

// offerTools lets the tools that match pattern past the Configuration's profile
// or allow list. Those that a plugin calls optional are offered only this way.
func offerTools(config object, pattern string) {
	tools := section(config, "tools")
	// OpenClaw refuses to have both lists.
	if len(list(tools, "allow")) > 0 {
		include(tools, "allow", pattern)
	} else {
		include(tools, "alsoAllow", pattern)
	}
}
