package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/fault"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
	"berth/web/api/apitest"
)

func TestAnMCPServerIsRegisteredAskedChangedAndDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes := mcptest.New(t, mcptest.Options{Token: "notes-token", Tools: []plugin.Tool{{ID: "find", ReadOnly: true}}})
	body := object{"name": "@acme/notes.v2", "url": notes.URL, "secretRef": s.Secret("Notes", "notes-token").Ref}
	once := s.With("Idempotency-Key", "once")

	created := once.Post(s.ns+"/mcp-servers", body).Expect(http.StatusCreated)

	assert.NotContains(t, created.Body, "notes-token")
	assert.Equal(t, created.JSON("data"), once.Post(s.ns+"/mcp-servers", body).JSON("data"))
	server := s.ns + "/mcp-servers/" + created.Text("data.id")
	assert.JSONEq(t, `[{"id":"find","description":"","readOnly":true}]`, s.Get(server+"/tools").JSON("data"))
	assert.Equal(t, created.JSON("data.secretRef"), s.Patch(server, `{"description":"Team notes"}`).JSON("data.secretRef"))
	assert.Empty(t, s.Patch(server, `{"secretRef":null}`).Expect(http.StatusOK).JSON("data.secretRef"))
	s.Get(server+"/tools").Refused(fault.InvalidRequest, "/secretRef")
	s.Post(s.ns+"/agents/plugins/details", object{"harnessId": "codex", "pluginId": created.Text("data.id")}).Refused(fault.InvalidRequest, "/pluginId")
	s.Delete(server).Expect(http.StatusNoContent)
	s.Get(server).Refused(fault.NotFound)
}

func TestEachHarnessListsItsOwnPluginsAndTheNamespacesServers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes := s.MCPServer("Notes", mcptest.New(t, mcptest.Options{Tools: []plugin.Tool{{ID: "find"}}}).URL, "")
	member, plugins := s.as(access.Member), s.ns+"/agents/plugins"
	details := func(harness, id string) apitest.Reply {
		return member.Post(plugins+"/details", object{"harnessId": harness, "pluginId": id})
	}

	openClaw := member.Post(plugins, `{"harnessId":"openclaw"}`).Expect(http.StatusOK)
	codex := member.Post(plugins, `{"harnessId":"codex"}`).Expect(http.StatusOK)

	assert.Equal(t, notes.ID, openClaw.Text("data.plugins.0.id"))
	assert.Contains(t, openClaw.Body, "memory-core")
	assert.NotContains(t, openClaw.Body, `"tools"`)
	assert.JSONEq(t, `{"plugins":[{"id":"`+notes.ID+`","origin":"mcp","name":"Notes","description":""}]}`, codex.JSON("data"))
	assert.Equal(t, "find", details("codex", notes.ID).Text("data.tools.0.id"))
	assert.Contains(t, details("openclaw", "memory-core").JSON("data.tools"), "memory_search")
	details("codex", "memory-core").Refused(fault.NotFound, "/pluginId")
	details("openclaw", "no-such").Refused(fault.NotFound, "/pluginId")
	details("codex", chatgpttest.Plugin("mail").ID).Refused(fault.InvalidRequest, "/accessToken")
	member.Post(plugins, `{"harnessId":"other"}`).Refused(fault.InvalidRequest, "/harnessId")
}

func TestCodexsCatalogueFollowsTheLocalPluginsPageByPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes := s.MCPServer("Notes", mcptest.New(t, mcptest.Options{}).URL, "")
	hosted, token, plugins := chatgpttest.Plugins(chatgpttest.PageSize+1), s.ChatGPT.ServiceAccountToken(), s.ns+"/agents/plugins"
	s.ChatGPT.SetPlugins(hosted...)
	last := hosted[chatgpttest.PageSize].ID

	first := s.Post(plugins, object{"harnessId": "codex", "accessToken": " " + token + "\r\n"}).Expect(http.StatusOK)
	second := s.Post(plugins, object{"harnessId": "codex", "accessToken": token, "cursor": first.Text("data.nextCursor")}).Expect(http.StatusOK)

	assert.Equal(t, []string{notes.ID, hosted[0].ID}, []string{first.Text("data.plugins.0.id"), first.Text("data.plugins.1.id")})
	assert.Equal(t, last, second.Text("data.plugins.0.id"))
	assert.Empty(t, second.Text("data.nextCursor"))
	assert.Contains(t, s.Post(plugins+"/details", object{"harnessId": "codex", "accessToken": token, "pluginId": last}).JSON("data.tools"), "Finds records")
	assert.Zero(t, s.Count(`secrets`))
	assert.NotContains(t, s.Logs.String(), token)
}

func TestTheSecretWinsOverATypedTokenAndEachFailureHasItsCode(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	token, plugins := s.ChatGPT.ServiceAccountToken(), s.ns+"/agents/plugins"
	good := object{"harnessId": "codex", "secretRef": s.Secret("Good", token).Ref, "accessToken": "a-wrong-token"}

	assert.JSONEq(t, `{"plugins":[]}`, s.Post(plugins, good).JSON("data"))
	s.as(access.Member).Post(plugins, good).Refused(fault.Forbidden, "/secretRef")
	s.Post(plugins, object{"harnessId": "codex", "secretRef": s.Secret("Bad", "a-wrong-token").Ref, "accessToken": token}).Refused(fault.InvalidRequest, "/secretRef")
	s.Post(plugins, object{"harnessId": "codex", "accessToken": "a-wrong-token"}).Refused(fault.InvalidRequest, "/accessToken")
	s.ChatGPT.FailPlugins(http.StatusTooManyRequests)
	s.Post(plugins, good).Refused(fault.RateLimited)
	s.ChatGPT.FailPlugins(http.StatusServiceUnavailable)
	s.Post(plugins, good).Refused(fault.DependencyUnavailable)
}

func TestSomeoneWhoMayOnlyEditOneAgentListsPluginsForIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	own, other, plugins := s.Agent("Own"), s.Agent("Other"), s.ns+"/agents/plugins"
	hidden := s.MCPServer("Notes", mcptest.New(t, mcptest.Options{}).URL, "")
	owner := s.anonymous.WithKey(s.APIKey(s.Actor("Owner", access.Owner, access.Agent(s.Namespace, own.ID))))

	listed := owner.Post(plugins, object{"harnessId": "openclaw", "agentId": own.ID}).Expect(http.StatusOK)

	assert.Contains(t, listed.Body, "memory-core")
	assert.NotContains(t, listed.Body, hidden.ID)
	owner.Post(plugins+"/details", object{"harnessId": "openclaw", "agentId": own.ID, "pluginId": hidden.ID}).Refused(fault.Forbidden)
	owner.Post(plugins, object{"harnessId": "openclaw", "agentId": other.ID}).Refused(fault.Forbidden)
	owner.Post(plugins, object{"harnessId": "openclaw"}).Refused(fault.Forbidden)
}
