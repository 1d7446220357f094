package e2e

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/provider"
	"berth/internal/usage"
	"berth/web/webtest"
)

func TestScreensOfCredentialSourcesAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	site.Secret("Lab key", apptest.Key)
	p := signedIn(t, site, site.URL, "/credential-sources")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.inspect("sources-empty")

	p.click("Create Credential Source")
	assert.NotContains(t, p.text(), "Base URL", "OpenAI has its own")
	p.choose("Type", "OpenAI-compatible")
	p.fill("Secret", "Lab key")
	p.fill("Credential Source name", "Lab models")
	p.pressEnter()
	p.see("Enter a base URL")
	p.inspect("sources-refused")
	p.fill("Base URL", site.Provider.URL)
	p.pressEnter()
	p.see("Created the Credential Source")
	p.inspect("source")

	site.Source("Anthropic production", provider.Target{Kind: provider.Anthropic})
	ended := site.ChatGPTSource()
	site.ChatGPT.SignOut()
	require.Error(t, site.Sources.Try(t.Context(), site.Admin, site.Namespace, ended.ID, provider.Target{Kind: provider.OpenAI}))
	p.click("Credential Sources")
	p.see("Signed out")
	p.inspect("sources-full")
}

func TestScreensWithUsageAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	a := site.Agent("Release notes")
	for _, tokens := range []int64{310_000, 40, 820_000, 560_000, 1_240_000, 900_000} {
		site.Exec(`UPDATE token_usage SET day = date(day, '-3 days')`)
		require.NoError(t, site.Usage.Record(t.Context(), site.Namespace, a.ID, apptest.Model+strconv.FormatInt(tokens, 36), usage.Tokens{Input: tokens, Output: tokens / 6}))
	}
	p := signedIn(t, site, site.URL, "/agents/"+a.ID)
	p.expectStatus(http.StatusUnprocessableEntity)

	p.fill("Monthly budget", "lots")
	p.pressEnter()
	p.see("The budget was not saved")
	p.inspect("usage-refused")
	p.fill("Monthly budget", "1M")
	p.pressEnter()
	p.see("has spent its monthly token budget")
	p.click("By day and model")
	p.see("900,000")
	p.inspect("usage")

	p.open(site.URL + "/console/namespaces/" + site.Namespace)
	p.fill("Monthly budget", "20M")
	p.pressEnter()
	p.see("budget of 20,000,000 tokens")
	p.inspect("namespace-usage")
}
