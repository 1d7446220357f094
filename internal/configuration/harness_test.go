package configuration_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
	"berth/internal/harness"
)

// inHarness has the new model in a Harness, and then the given members.
func inHarness(t *testing.T, id harness.ID, members string) configuration.Document {
	t.Helper()
	return document(t, `{agents: {defaults: {model: "openai/new", models: {"openai/new": {agentRuntime: {id: "`+string(id)+`"}}}}}, `+members+`}`)
}

func TestCodexAddsItselfToThePluginsOnceAndOpenClawRemovesIt(t *testing.T) {
	const entry = `codex: {enabled: true}`
	for name, tc := range map[string]struct{ before, codex, openClaw string }{
		"no plugins": {``, `plugins: {allow: ["codex"], entries: {` + entry + `}}`, ``},
		"beside others": {
			`plugins: {entries: {z: {n: 1.10}}, allow: ["z"]}`,
			`plugins: {entries: {z: {n: 1.10}, ` + entry + `}, allow: ["z", "codex"]}`,
			`plugins: {entries: {z: {n: 1.10}}, allow: ["z"]}`,
		},
		"there already": {
			`plugins: {allow: ["codex", "z", "codex"], entries: {codex: {enabled: false, config: {}}}}`,
			`plugins: {allow: ["codex", "z", "codex"], entries: {codex: {enabled: true, config: {}}}}`,
			`plugins: {allow: ["z"]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			doc := inHarness(t, harness.OpenClaw, tc.before)
			want := map[harness.ID]string{harness.Codex: tc.codex, harness.OpenClaw: tc.openClaw}
			for _, id := range []harness.ID{harness.Codex, harness.Codex, harness.OpenClaw} {
				var err error
				doc, err = doc.WithModel(newModel, id)
				require.NoError(t, err)
				assert.Equal(t, string(inHarness(t, id, want[id]).JSON()), string(doc.JSON()))
				assert.Equal(t, id, configuration.Harness(doc.JSON()))
			}
		})
	}
}

func TestOddPluginsStopCodexAndAreLeftAloneByOpenClaw(t *testing.T) {
	for members, path := range map[string]string{
		`plugins: []`:                      "/plugins",
		`plugins: {allow: "codex"}`:        "/plugins/allow",
		`plugins: {allow: {a: "codex"}}`:   "/plugins/allow",
		`plugins: {allow: ["z", 1]}`:       "/plugins/allow",
		`plugins: {entries: ["codex", 1]}`: "/plugins/entries",
	} {
		doc := inHarness(t, harness.OpenClaw, members)
		_, err := doc.WithModel(newModel, harness.Codex)
		assert.Equal(t, []string{"/values" + path}, problemPaths(err), members)

		same, err := doc.WithModel(newModel, harness.OpenClaw)
		require.NoError(t, err, members)
		assert.Equal(t, doc.Text(), same.Text())
	}
}

func TestOnlyWhatCodexLacksNeedsAGateway(t *testing.T) {
	for text, want := range map[string]bool{
		configuration.Starter(): false,
		`{agents: {defaults: {model: {primary: "lab/m", fallbacks: []}}}}`:                    false,
		`{models: {providers: {lab: {baseUrl: "lab.test", models: [{id: "m", name: "m"}]}}}}`: false,
		`{plugins: {allow: ["codex"], entries: {codex: {enabled: true}}}}`:                    false,
		`{agents: {defaults: {model: {primary: "lab/m", fallbacks: ["lab/n"]}}}}`:             true,
		`{agents: {defaults: {models: {"lab/m": {params: {temperature: 1}}}}}}`:               true,
		`{plugins: {allow: ["codex", "slack"]}}`:                                              true,
		`{channels: {slack: {enabled: true}}}`:                                                true,
	} {
		assert.Equal(t, want, configuration.NeedsGateway(document(t, text).JSON()), text)
	}
}
