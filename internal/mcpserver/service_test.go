package mcpserver_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/mcpserver"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/secret"
)

const token = "notes-token-91c4"

func TestMain(m *testing.M) { apptest.Main(m) }

func newBerth(t *testing.T) *apptest.Berth {
	t.Helper()
	t.Parallel()
	return apptest.New(t, apptest.Options{WithoutSchema: true})
}

func TestAURLIsTakenAsPastedOrRefusedWithItsFix(t *testing.T) {
	b := newBerth(t)
	url := mcptest.New(t, mcptest.Options{}).URL
	host := url[len("http://") : len(url)-len("/mcp")]
	register := func(typed string) (mcpserver.Server, error) {
		return b.Servers.Create(t.Context(), b.Admin, b.Namespace, mcpserver.Input{Name: rand.Text(), URL: typed})
	}
	for typed, stored := range map[string]string{
		" " + url + "\r\n": url, host + "/mcp": url, "HTTP://" + host + "/mcp#tools": url,
		url + "/?read_only=1": url + "/?read_only=1", "https://" + host: "https://" + host + "/",
	} {
		created, err := register(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, stored, created.URL)
	}
	for typed, says := range map[string]string{
		"": "Enter the server's", "ws://" + host: "Enter the server's", "http:/" + host: "Enter the server's",
		"npx -y notes-mcp": "does not start one", url + "?key=${OPENAI_API_KEY}": "placeholder", "http://ada:pw@" + host: "as a Secret",
	} {
		_, err := register(typed)
		assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, "/url"), says, typed)
	}
}

func TestNamesAreFreeButUniqueAndEveryProblemIsListed(t *testing.T) {
	b := newBerth(t)
	url := mcptest.New(t, mcptest.Options{}).URL
	notes, other := b.MCPServer("@acme/notes.v2", url, ""), b.MCPServer("Other", url, "")

	_, err := b.Servers.Update(t.Context(), b.Admin, b.Namespace, other.ID, mcpserver.Patch{Name: new("@ACME/notes.v2")})
	faulttest.Require(t, err, fault.ResourceConflict, "/name")
	_, err = b.Servers.Create(t.Context(), b.Admin, b.Namespace, mcpserver.Input{
		Description: string(make([]byte, 1001)), SecretRef: new(secret.RefTo("ns_other", "sec_1")),
	})
	faulttest.Require(t, err, fault.InvalidRequest, "/name", "/description", "/url", "/secretRef/namespaceId")
	found, err := b.Servers.List(t.Context(), b.Admin, b.Namespace, "E/NOTES.", db.Range{})
	require.NoError(t, err)
	assert.Equal(t, []mcpserver.Server{notes}, found.Items)
}

func TestPairingASecretWithAURLNeedsUseOfTheSecret(t *testing.T) {
	b := newBerth(t)
	first, second := mcptest.New(t, mcptest.Options{}), mcptest.New(t, mcptest.Options{})
	notes := b.MCPServer("Notes", first.URL, token)
	editor := b.Holder(access.Installation(), "administer installation", "create mcp_server", "read mcp_server", "update mcp_server")
	update := func(patch mcpserver.Patch) error {
		_, err := b.Servers.Update(t.Context(), editor, b.Namespace, notes.ID, patch)
		return err
	}

	_, err := b.Servers.Create(t.Context(), editor, b.Namespace, mcpserver.Input{Name: "Mine", URL: second.URL, SecretRef: notes.SecretRef})
	faulttest.Require(t, err, fault.Forbidden, "/secretRef")
	faulttest.Require(t, update(mcpserver.Patch{URL: &second.URL}), fault.Forbidden, "/secretRef")
	faulttest.Require(t, update(mcpserver.Patch{SecretRef: new(new(b.Secret("Another", token).Ref))}), fault.Forbidden, "/secretRef")
	_, err = b.Servers.Tools(t.Context(), editor, b.Namespace, notes.ID)
	faulttest.Require(t, err, fault.Forbidden, "/secretRef")

	require.NoError(t, update(mcpserver.Patch{Name: new("Renamed"), URL: &notes.URL, SecretRef: &notes.SecretRef}), "the pair is as it was")
	require.NoError(t, update(mcpserver.Patch{URL: &second.URL, SecretRef: new(*secret.Ref)}), "no token goes to the new URL")
	now, err := b.Servers.Find(t.Context(), b.Namespace, notes.ID)
	require.NoError(t, err)
	assert.Equal(t, []string{"Renamed", second.URL, ""}, []string{now.Name, now.URL, now.SecretID})
}

func TestBerthReachesAsFarAsWhoeverChoseTheURL(t *testing.T) {
	b := newBerth(t)
	url := mcptest.New(t, mcptest.Options{}).URL
	builder, admin := b.Actor("Builder", access.Builder, access.Namespace(b.Namespace)), b.Actor("Ada", access.InstallationAdmin, access.Installation())
	in := mcpserver.Input{Name: "Notes", URL: url}

	_, err := b.Servers.Create(t.Context(), builder, b.Namespace, in)
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, "/url"), "--allow-host")
	notes, err := b.Servers.Create(t.Context(), admin, b.Namespace, in)
	require.NoError(t, err)
	_, err = b.Servers.Tools(t.Context(), builder, b.Namespace, notes.ID)
	require.NoError(t, err)

	require.NoError(t, b.Access.Unbind(t.Context(), admin.ID, access.Installation().ID))

	_, err = b.Servers.Tools(t.Context(), b.Admin, b.Namespace, notes.ID)
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, "/url"), "--allow-host")
	_, err = b.Servers.Update(t.Context(), admin, b.Namespace, notes.ID, mcpserver.Patch{URL: new(url + "/")})
	faulttest.Require(t, err, fault.InvalidRequest, "/url")
	require.NoError(t, b.Servers.Delete(t.Context(), admin, b.Namespace, notes.ID), "its creator is still its Owner")
}

func TestAServerStaysWhileAnAgentUsesItAndHoldsItsSecret(t *testing.T) {
	b := newBerth(t)
	notes := b.MCPServer("Notes", mcptest.New(t, mcptest.Options{}).URL, token)
	user := b.AgentUsing("Triage", notes.ID)

	assert.Contains(t, faulttest.Require(t, b.Servers.Delete(t.Context(), b.Admin, b.Namespace, notes.ID), fault.ResourceConflict), "Agent “Triage”")
	b.DeleteAgent(user.ID)
	assert.Contains(t, faulttest.Require(t, b.Secrets.Delete(t.Context(), b.Admin, b.Namespace, notes.SecretID), fault.ResourceConflict), "MCP server “Notes”")

	require.NoError(t, b.Servers.Delete(t.Context(), b.Admin, b.Namespace, notes.ID))
	require.NoError(t, b.Secrets.Delete(t.Context(), b.Admin, b.Namespace, notes.SecretID))
	assert.Zero(t, b.Count(`access_bindings WHERE scope_id = ?`, notes.ID))
}
