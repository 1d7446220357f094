package openclaw

import (
	"context"
	"encoding/json"
	"slices"

	"berth/internal/toolchain"
)

// slackID names both the channel and the plugin that serves it.
const slackID = "slack"

var slackPlugin = toolchain.Package{Name: "@openclaw/slack", Version: Version, Title: "OpenClaw's Slack plugin"}

// InstallSlack fetches what a launch needs if its Configuration [UsesSlack],
// unless that is in the cache.
func (h *Harness) InstallSlack(ctx context.Context, progress func(string)) error {
	_, err := h.cache.Package(ctx, slackPlugin, progress)
	return err
}

// UsesSlack reports whether a Configuration's values enable the Slack channel.
func UsesSlack(values json.RawMessage) bool {
	config, err := decodeValues(values)
	return err == nil && usesSlack(config)
}

// usesSlack follows OpenClaw, where a channel with any settings is on unless
// they say otherwise.
func usesSlack(config object) bool {
	channel, _ := lookup(config, "channels", slackID).(object)
	return len(channel) > 0 && channel["enabled"] != false
}

// slackProblems finds the settings that the schema allows, but with which
// OpenClaw would drop every direct message.
func slackProblems(config object) []problem {
	if !usesSlack(config) {
		return nil
	}
	channel, at := section(config, "channels", slackID), []string{"channels", slackID, "allowFrom"}
	switch people := list(channel, "allowFrom"); {
	case channel["dmPolicy"] == "open" && !slices.Contains(people, any("*")):
		return []problem{{path: at, complaint: `must include "*" while dmPolicy is "open"`}}
	case channel["dmPolicy"] == "allowlist" && len(people) == 0:
		return []problem{{path: at, complaint: `must name at least one person while dmPolicy is "allowlist"`}}
	}
	return nil
}
