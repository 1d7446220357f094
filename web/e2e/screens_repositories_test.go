package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/gitproxy/gittest"
	"berth/internal/provider"
	"berth/internal/repository"
	"berth/web/webtest"
)

func TestScreensOfRepositoriesAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	host := gittest.New(t)
	site.Secret("GitHub token", gittest.Token)
	p := signedIn(t, site, site.URL, "/agents")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.click("Repositories")
	p.see("No repositories yet")
	p.inspect("repositories-empty")

	p.click("Register repository")
	p.fill("Repository name", "api")
	p.fill("URL", host.Repo("api").URL)
	p.fill("Description (optional)", "The public API and its workers.")
	p.click("Advanced settings")
	p.fill("Setup script", "npm ci\ncp .env.example .env")
	p.click("Test connection")
	p.see("asks for a token")
	p.awaitFocus("problems")
	p.inspect("repository-form-failing")
	p.fill("Token Secret (optional)", "GitHub token")
	p.click("Test connection")
	p.see("Its default branch is main. Nothing is saved yet")
	p.fill("Repository name", "acme/api")
	p.pressEnter()
	p.seeIn("h1", "acme/api")

	mend := host.Fail(http.StatusUnauthorized)
	p.click("Test connection")
	p.seeIn("#secret", "rejected its token")
	p.inspect("repository-failing")
	mend()
	p.click("Test connection")
	p.seeIn("#test-result", "Connected")

	site.Repository("Handbook", host.Repo("the-handbook-of-the-whole-company-with-a-long-name").URL)
	a := site.RunningAgentWith("Triage", repository.Read, "acme/api")
	site.SetRepositories(a.ID, repository.Contribute, "acme/api", "Handbook")
	p.click("Repositories")
	p.see("Handbook")
	p.inspect("repositories-full")
	p.open(site.URL + "/console/agents/" + a.ID + "/repositories")
	p.see("Contribute needs a deploy")
	p.inspect("agent-repositories")
	p.click("Edit")
	p.awaitFocus("repositories")
}

func TestScreensOfRepositoryAccessAreAccessibleAndWorkOnAPhone(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	site.Repository("api", gittest.New(t).Repo("api").URL)
	for i := range 200 {
		_, err := site.Repositories.Create(t.Context(), site.Admin, site.Namespace, repository.Input{Ref: fmt.Sprint("service-", i), Settings: repository.Settings{
			URL: fmt.Sprint("https://127.0.0.1:1/acme/service-", i), AllowedProfiles: []repository.Profile{repository.Read},
			Description: strings.Repeat("Takes orders and sends receipts. ", i%7),
		}})
		require.NoError(t, err)
	}
	p := signedIn(t, site, site.URL, emptyForm())
	p.resize(narrow)
	p.fill("Agent name", "Release notes")
	p.fill("API key", apptest.Key)
	p.choose("Model", provider.OpenAI.Models()[0].Name)
	p.seeIn("#summary", "Nothing is missing")
	p.click("Deploy now")
	p.seeIn("#summary", "Nothing runs until")

	// The second tick does not wait for the first one's reply.
	p.click("api ")
	p.click("service-0 ")
	p.seeIn("#summary", "service-0")
	p.fill("Search repositories", "service-199")
	p.pressEnter()
	p.click("service-199 ")
	p.choose("Default profile", "Contribute")
	p.see("“service-199” does not permit Contribute")
	p.clickAt(`document.querySelector('[aria-label="Remove service-0"]')`)
	p.awaitFocus("repositories")
	p.fill("Search repositories", "i")
	p.see("There are more")
	p.inspect("form-repositories-blocked")
	assert.True(t, read[bool](p, `all("#repositories-options label").every((row) => row.scrollHeight <= row.clientHeight)`), "rows overlap")

	p.resize(narrow)
	p.choose("Profile for service-199", "Read")
	p.seeIn("#summary", "Nothing is missing")
	p.click("Test connection")
	p.seeIn("#test-result", "service-199 failed")
	site.Exec(`ALTER TABLE repositories RENAME COLUMN allowed_profiles TO hidden`)
	p.click("Reload repository choices")
	p.see("That failed again")
	p.awaitFocus("reload-repositories")
	p.inspect("form-repositories-unavailable")
	site.Exec(`ALTER TABLE repositories RENAME COLUMN hidden TO allowed_profiles`)
	p.click("Reload repository choices")
	p.see("The choices are up to date")
	p.click("Test connection")
	p.seeIn("#test-result", "api: Connected")
	p.inspect("form-repositories-tested")

	p.click("Create Agent")
	p.seeIn("h1", "Release notes")
	assert.Equal(t, 2, site.Count("agent_repositories"))
	assert.Equal(t, 1, site.Count("agent_repositories WHERE profile = ?", repository.Contribute))
}
