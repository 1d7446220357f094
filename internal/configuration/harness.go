package configuration

import (
	"encoding/json"
	"slices"
	"strings"

	"berth/internal/harness"
	"berth/internal/jsondoc"
	"berth/internal/provider"
)

var (
	allowPath      = jsondoc.Path{"plugins", "allow"}
	codexEntryPath = jsondoc.Path{"plugins", "entries", string(harness.Codex)}
)

// Harness returns the Harness of values, which is OpenClaw unless they name Codex.
func Harness(values json.RawMessage) harness.ID {
	doc, err := ParseDocument(string(values))
	if err != nil {
		return harness.OpenClaw
	}
	return doc.Harness()
}

// Harness is the Harness of the primary model. See also [Document.CheckHarness].
func (d Document) Harness() harness.ID {
	if _, named := d.namedHarness(); named.Text() == string(harness.Codex) {
		return harness.Codex
	}
	return harness.OpenClaw
}

// CheckHarness refuses a Harness that is unknown, or cannot call the primary model.
func (d Document) CheckHarness() error {
	path, named := d.namedHarness()
	switch primary := d.Primary(); {
	case named == nil:
		return nil
	case named.Text() != string(d.Harness()):
		return refuseAt(path, "Set %s to %q or %q, or remove it", path, harness.OpenClaw, harness.Codex)
	case !slices.Contains(harness.For(primary.Kind), d.Harness()), d.Harness() == harness.Codex && primary.API == provider.Messages:
		return refuseAt(path, "Codex cannot call Anthropic's API. Set %s to %q, or remove it", path, harness.OpenClaw)
	}
	return nil
}

// namedHarness finds the most specific setting, which decides in the runtime too.
func (d Document) namedHarness() (jsondoc.Path, *jsondoc.Value) {
	primary := d.Primary()
	if primary.Model == "" {
		return nil, nil
	}
	list := providerPath(primary.Name, "models")
	for _, owner := range []jsondoc.Path{settingsPath.To(primary.Ref()), list.Index(indexOfModel(d.at(list), primary.Model)), providerPath(primary.Name)} {
		if path := owner.To("agentRuntime", "id"); d.at(path) != nil {
			return path, d.at(path)
		}
	}
	return nil, nil
}

// checkPlugins reports why Codex cannot add itself to the plugins, if there is a reason.
func (d Document) checkPlugins() error {
	if err := d.checkObjects(codexEntryPath); err != nil {
		return err
	}
	if !isArrayOf(d.at(allowPath), isString) {
		return refuseAt(allowPath, "%s must be an array of strings. Make it one, or remove it", allowPath)
	}
	return nil
}

// setCodexPlugin makes the Codex plugin's presence match the Harness.
func (d Document) setCodexPlugin(edit *jsondoc.Editor, id harness.ID) {
	listed := func() int {
		return slices.IndexFunc(edit.At(allowPath).Children(), func(v *jsondoc.Value) bool { return v.Text() == string(harness.Codex) })
	}
	if id == harness.Codex {
		if listed() < 0 {
			edit.Append(allowPath, harness.Codex)
		}
		edit.Set(codexEntryPath.To("enabled"), true)
		return
	}
	for edit.At(allowPath).Kind() == jsondoc.Array && listed() >= 0 {
		d.prune(edit, allowPath.Index(listed()))
	}
	d.prune(edit, codexEntryPath)
}

// prune removes a value, and whatever held nothing else, unless that could be a comment.
func (d Document) prune(edit *jsondoc.Editor, path jsondoc.Path) {
	if edit.At(path) == nil {
		return
	}
	for !d.HasComments() && len(path) > 1 && len(edit.At(path[:len(path)-1]).Children()) == 1 {
		path = path[:len(path)-1]
	}
	edit.Remove(path)
}

// CheckCodexKeepsPlugins refuses a tool policy for Codex beside plugins.
func CheckCodexKeepsPlugins(values json.RawMessage) error {
	return refuseCodexToolPolicy(values, "plugins", "turn the plugins off")
}

// CheckCodexKeepsManager refuses a tool policy for Codex beside the agent_manager tool.
func CheckCodexKeepsManager(values json.RawMessage) error {
	return refuseCodexToolPolicy(values, "agent_manager", "deny each of that tool's actions")
}

// refuseCodexToolPolicy is needed because the gateway cannot apply a policy to
// Codex's own tools, and so would switch off all of its MCP servers instead.
func refuseCodexToolPolicy(values json.RawMessage, lost, otherFix string) error {
	doc, err := ParseDocument(string(values))
	if err != nil || doc.Harness() != harness.Codex {
		return nil //nolint:nilerr // Check reports values that do not parse
	}
	for _, path := range []jsondoc.Path{{"tools", "allow"}, {"tools", "deny"}} {
		if len(doc.at(path).Children()) > 0 {
			return refuseAt(path, "Codex cannot use %s while the Configuration has %s. Remove that, or %s", lost, path, otherFix)
		}
	}
	return nil
}

// plainKeys are what the starter and the model rules write. A star is any key.
// Fallback models are not among them: Codex by itself has none.
var plainKeys = []string{
	"gateway.controlUi.enabled", "gateway.controlUi.allowedOrigins.*",
	"agents.defaults.model.primary", "agents.defaults.model.fallbacks", "agents.defaults.models.*.agentRuntime.id",
	"models.providers.*.baseUrl", "models.providers.*.api", "models.providers.*.apiKey.*",
	"models.providers.*.models.*.id", "models.providers.*.models.*.name",
	"plugins.allow.0", "plugins.entries.codex.enabled",
}

// NeedsGateway is [Document.NeedsGateway] for stored values.
func NeedsGateway(values json.RawMessage) bool {
	doc, err := ParseDocument(string(values))
	return err != nil || doc.NeedsGateway()
}

// NeedsGateway reports whether the document asks for anything that only
// OpenClaw's gateway gives, so that Codex cannot run it by itself.
func (d Document) NeedsGateway() bool {
	needs := false
	d.source.Root().Walk(func(path jsondoc.Path, _ *jsondoc.Value) bool {
		needs = needs || !slices.ContainsFunc(plainKeys, func(key string) bool { return leadsTo(path, strings.Split(key, ".")) })
		return !needs
	})
	return needs
}

func leadsTo(path jsondoc.Path, key []string) bool {
	return len(path) <= len(key) && slices.EqualFunc(path, key[:len(path)], func(step, want string) bool { return want == "*" || step == want })
}
