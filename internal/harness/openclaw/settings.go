package openclaw

import (
	"maps"
	"path"
	"slices"
	"strings"

	"berth/internal/compute"
	"berth/internal/provider"
)

// applyPlacement forces the settings that Berth must own in order to reach the
// gateway, keep others out of it, and know what version it runs.
func applyPlacement(config object, at compute.Placement) {
	gateway := section(config, "gateway")
	maps.Copy(gateway, object{
		"mode": "local",
		"bind": "loopback",
		"port": at.Port,
		"auth": object{"mode": "token", "token": envRef(tokenVariable)},
	})
	// These would change how, or from where, the port is reached.
	for _, key := range []string{"tls", "tailscale", "trustedProxies"} {
		delete(gateway, key)
	}

	maps.Copy(section(config, "agents", "defaults"), object{"workspace": at.Workspace, "skipBootstrap": true})
	section(config, "logging")["file"] = path.Join(at.State, "gateway.log")
	section(config, "discovery", "mdns")["mode"] = "off"
	section(config, "update")["checkOnStart"] = false
	section(config, "update", "auto")["enabled"] = false
	section(config, "telemetry")["enabled"] = false
}

// applyQuietDefaults switches off what slows the start or calls the model
// unasked. A Configuration that mentions a feature at all gets OpenClaw's own
// defaults for it instead.
func applyQuietDefaults(config object, model provider.Target) {
	if !needsPlugins(config, model) {
		config["plugins"] = object{"enabled": false}
	}
	setDefault(config, "browser", object{"enabled": false})
	setDefault(config, "cron", object{"enabled": false})
	setDefault(config, "memory", object{"search": object{"enabled": false}})
	setDefault(section(config, "agents", "defaults"), "heartbeat", object{"every": "0m"})
	setDefault(section(config, "agents", "defaults"), "utilityModel", "")
	setDefault(section(config, "models"), "catalogRefresh", object{"enabled": false})
	setDefault(section(config, "tools"), "toolSearch", false)
}

// needsPlugins reports whether config asks for anything that OpenClaw does
// through a plugin.
func needsPlugins(config object, model provider.Target) bool {
	for _, feature := range []string{"plugins", "browser", "memory", "talk", "tts", "tools.web"} {
		if lookup(config, strings.Split(feature, ".")...) != nil {
			return true
		}
	}
	// Slack's plugin is loaded by itself.
	channels, _ := config["channels"].(object)
	for name := range channels {
		if name != slackID {
			return true
		}
	}
	// A provider that nobody describes can only be one that a plugin brings.
	return slices.ContainsFunc(fallbacks(config), func(ref string) bool {
		name, _, qualified := strings.Cut(ref, "/")
		return qualified && name != model.Name && lookup(config, "models", "providers", name, "baseUrl") == nil
	})
}

func setDefault(parent object, key string, value any) {
	if _, set := parent[key]; !set {
		parent[key] = value
	}
}
