package openclaw

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"strconv"

	"berth/internal/compute"
	"berth/internal/harness"
)

const (
	configFile    = "openclaw.json"
	tokenVariable = "OPENCLAW_GATEWAY_TOKEN"
	// keyVariable must not be a name that OpenClaw knows, such as MODEL_API_KEY:
	// it would try to install the provider that the name belongs to.
	keyVariable = "AGENT_MODEL_KEY"
)

// Launch returns the gateway process for spec. Secrets travel only in its
// environment.
func (h *Harness) Launch(spec harness.Spec, at compute.Placement) (compute.Process, error) {
	return h.launch(spec, at, func(config object) { applyModel(config, spec) })
}

// launch leaves it to applyHarness to say what does the Agent's thinking.
func (h *Harness) launch(spec harness.Spec, at compute.Placement, applyHarness func(config object)) (compute.Process, error) {
	installed, err := h.installationFor(at)
	if err != nil {
		return compute.Process{}, err
	}
	manifests, err := h.manifests()
	if err != nil {
		return compute.Process{}, err
	}
	config, err := decodeValues(spec.Values)
	if err != nil {
		return compute.Process{}, err
	}
	applyQuietDefaults(config, spec.Model)
	applyPlacement(config, at)
	applyControlUI(config, spec)
	applyHarness(config)
	applyBundled(config, spec.Plugins, manifests)
	serverTokens := applyServers(config, spec)
	if usesSlack(config) {
		loadPlugin(config, slackID)
	}
	encoded, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return compute.Process{}, fmt.Errorf("encode %s: %w", configFile, err)
	}

	gateway := compute.Process{
		Name:      string(harness.OpenClaw),
		Command:   installed.command("gateway", "run"),
		Env:       installed.gatewayEnvironment(spec, at),
		Files:     map[string][]byte{configFile: encoded},
		Installs:  append(installed.node.Dirs(), installed.dir),
		ReadyPath: readyPath(config),
		Secrets:   spec.Secrets(),
	}
	maps.Copy(gateway.Env, serverTokens)
	if usesSlack(config) {
		return h.withOfficialPlugin(gateway, at, slackPlugin)
	}
	return gateway, nil
}

func (i installation) gatewayEnvironment(spec harness.Spec, at compute.Placement) map[string]string {
	// Bindings come first, so that none can replace a variable of Berth's.
	env := map[string]string{}
	maps.Copy(env, spec.Env)
	maps.Copy(env, i.environment())
	env["OPENCLAW_STATE_DIR"] = at.State
	env["OPENCLAW_CONFIG_PATH"] = path.Join(at.Settings, configFile)
	// The variable outranks the file, and a Configuration can set variables.
	env["OPENCLAW_GATEWAY_PORT"] = strconv.Itoa(at.Port)
	env[tokenVariable] = spec.Token
	if spec.ModelKey != "" {
		env[keyVariable] = spec.ModelKey
	}
	return env
}

// readyPath avoids /readyz where that also asks each channel, since an outage
// at Slack would then take Chat away too.
func readyPath(config object) string {
	if config["channels"] != nil {
		return "/startupz"
	}
	return "/readyz"
}
