package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/app/apptest"
)

func TestTheAgentListTellsEmptyUnmatchedAndFailingApart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.Admin).Open("/agents")
	assert.Contains(t, tab.Text("main"), "No Agents yet")
	assert.Contains(t, tab.Texts("main a"), "Create Agent")
	assert.NotContains(t, s.Browser(s.person(access.Viewer)).Open("/agents").Texts("main a"), "Create Agent")

	s.Agent("Triage")
	assert.Contains(t, tab.Reload().Fill("#search", "scout").Press("Search").Text("#results"), "No Agents match")
	assert.Equal(t, []string{"Triage"}, tab.Follow("Clear search").Texts("#results td a"))

	s.Exec(`UPDATE agents SET created_at = 'damaged'`)
	assert.Equal(t, http.StatusInternalServerError, tab.Reload().Status)
	assert.Contains(t, tab.Text("main"), "could not be loaded")
	assert.Contains(t, tab.Text("main"), tab.Header.Get("X-Request-Id"))
}

func TestTheAgentListPages(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const pageSize = 25
	for i := range pageSize + 1 {
		s.Agent(fmt.Sprintf("Agent %02d", i))
	}
	tab := s.Browser(s.Admin).Open("/agents")

	assert.Len(t, tab.Texts("#results td a"), pageSize)
	assert.Equal(t, []string{"Agent 25"}, tab.Follow("Next page").Texts("#results td a"))
	s.Exec(`DELETE FROM agents WHERE name = 'Agent 25'`)
	assert.Contains(t, tab.Reload().Text("#results"), "No more Agents")
	assert.Contains(t, tab.Follow("First page").Texts("#results td a"), "Agent 00")
}

func TestASecretIsCreatedRenamedReplacedAndDeletedUnseen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.Admin).Open("/secrets")
	assert.Contains(t, tab.Text("main"), "No Secrets yet")
	tab.Fill("Value", apptest.Key).Press("Create Secret")
	assert.Contains(t, tab.Error("Secret name"), "Enter a Secret name")
	assert.NotContains(t, tab.HTML, apptest.Key)

	tab.Fill("Secret name", "Team").Fill("Value", apptest.Key).Press("Create Secret").Follow("Team")
	id := s.idIn("secrets")
	assert.Equal(t, "Ours", tab.Fill("Secret name", "Ours").Press("Save name").Text("h1"))
	assert.Contains(t, tab.Fill("New value", "••••").Press("Replace value").Error("New value"), "mask")
	assert.Equal(t, apptest.Key, s.secretValue(id))

	const pem = "-----BEGIN KEY-----\nMIIBVQ\n-----END KEY-----\n"
	assert.NotContains(t, tab.Fill("New value", pem).Press("Replace value").HTML, "MIIBVQ")
	assert.Equal(t, pem, s.secretValue(id))
	assert.Contains(t, tab.Press("Delete Secret").Text("main"), "No Secrets yet")
}

func TestASecretsPageListsWhatUsesIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.Admin).Open("/secrets/" + s.Agent("Triage").HarnessAuth.SecretID())

	assert.Equal(t, []string{"Triage"}, tab.Texts("#uses a"))
	assert.NotContains(t, tab.Texts("button"), "Delete Secret")
}

func TestANamespaceKeepsItsOwnAgentsAndIsDeletedOnlyWhenEmpty(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Agent("Triage")
	tab := s.Browser(s.Admin).Open("/namespaces").Fill("Namespace name", "DEFAULT").Press("Create Namespace")
	assert.Contains(t, tab.Error("Namespace name"), "already named")
	assert.Contains(t, tab.Fill("Namespace name", "Research").Press("Create Namespace").Text("main"), "No Agents yet")

	tab.Open("/namespaces/" + tab.URL.Query().Get("namespace"))
	assert.Equal(t, "Lab", tab.Fill("Namespace name", "Lab").Press("Save name").Text("h1"))
	assert.Contains(t, tab.Press("Delete Namespace").Text("main"), "Deleted the Namespace")
	assert.Contains(t, tab.Open("/namespaces/"+s.Namespace).Press("Delete Namespace").Text("main"), "still holds Agent “Triage”")
	assert.Equal(t, s.Namespace, s.idIn("namespaces"))
}
