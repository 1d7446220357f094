//go:build full

package importing_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/provider/providertest"
)

func TestAnImportedAgentDeploysAnswersAndRemembers(t *testing.T) {
	s := withOpenClaw(t)
	dir := onDisk(t, files{
		"openclaw.json": `{
			gateway: {port: 18789, bind: "lan"},
			agents: {ownership: "explicit", entries: {main: {}, work: {model: "lab/` + apptest.Model + `", identity: {name: "Otto"}, tools: {deny: ["exec"]}}}},
			models: {providers: {lab: {baseUrl: "${LAB_URL}", api: "openai-completions", apiKey: "${LAB_KEY}", models: []}}},
		}`,
		".env":                                "LAB_URL=" + s.Provider.URL + "/v1\nLAB_KEY=" + apptest.Key,
		"workspace-work/MEMORY.md":            "The report is due on Friday.",
		"workspace-work/memory/2026-01-02.md": "The heron's name is Ingrid.",
	})
	otto := s.mustImport(collect(t, dir)).Agents[1]
	require.Empty(t, s.Deploy(otto.ID).Error)
	s.Provider.Script(providertest.ToolCall("memory_search", `{"query":"heron"}`), providertest.Text("Ingrid"))

	turn := s.Say(otto.ID, "What is the bird called?")

	assert.Equal(t, "Ingrid", turn.Reply)
	asked := s.Provider.LastRequest()
	assert.Contains(t, asked.Body, "The report is due on Friday.")
	assert.Contains(t, asked.ToolOutput(), "name is Ingrid")
}
