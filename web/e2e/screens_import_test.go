package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/web/webtest"
)

func TestScreensOfAnImportAreAccessibleAndKeepWhatWasPasted(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	site.Agent("Triage")
	home := filepath.Join(t.TempDir(), ".openclaw")
	for name, text := range map[string]string{
		"openclaw.json": `{gateway: {port: 18789}, channels: {whatsapp: {}, telegram: {botToken: "111:bot-token"}},
			agents: {defaults: {model: "openai/gpt-5.4"}, entries: {main: {default: true, name: "Triage"}, work: {model: "ollama/llama"}}}}`,
		".env": "OPENAI_API_KEY=sk-of-the-home", "workspace/MEMORY.md": "Ana prefers tea.",
		// More than an upload may have, unless the page leaves it behind.
		"agents/main/sessions/1.jsonl": string(make([]byte, 9<<20)),
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	site.Legacy.Dir = home
	p := signedIn(t, site, site.URL, "/agents")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.inspect("import-hand-run")
	p.click("Import")
	p.see("Choose one of these")
	p.inspect("import-empty")

	const label, pasted = "The text of openclaw.json", "{cron: {webhookToken: 'pasted-key'}\nmessages: {}}"
	p.fill(label, pasted)
	p.click("Preview import")
	p.see("openclaw.json, line 2")
	assert.Equal(t, pasted, p.value(label))
	p.inspect("import-failing")

	p.click("Clear")
	p.do(chromedp.SetUploadFiles("#folder", []string{home}))
	p.await(`document.getElementById("folder").files[0]?.name.includes("/")`)
	p.click("Preview import")
	p.see("Berth will make 2 Agents")
	p.seeIn("#agent-main", "1 file, 1 of them memory")
	p.seeIn("#left-out", "agents/main/sessions")
	assert.Equal(t, "Triage (imported)", p.value("Name for main"))
	p.inspect("import-preview")

	p.click("Import work")
	p.click("Import")
	p.seeIn("h1", "Triage (imported)")
	assert.Equal(t, 2, site.Count("agents"))
}
