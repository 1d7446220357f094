package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/usage"
	"berth/web/api/apitest"
)

func TestASourceIsRegisteredChangedAndDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	admin, sources := s.as(access.NamespaceAdmin).With("Idempotency-Key", "once"), s.ns+"/credential-sources"
	first, second := s.Secret("First", apptest.Key), s.Secret("Second", "sk-second-key")
	body := apitest.Object{"name": "Team", "type": "anthropic", "secrets": apitest.Object{"api_key": first.Ref}}

	created := admin.Post(sources, body).Expect(http.StatusCreated)

	assert.Equal(t, "ready", created.Text("data.state"))
	assert.NotContains(t, created.Body, apptest.Key)
	assert.Equal(t, created.JSON("data"), admin.Post(sources, body).JSON("data"))
	source := sources + "/" + created.Text("data.id")
	admin.Patch(source, `{"config":{"baseUrl":"`+s.Provider.URL+`"}}`).Refused(fault.InvalidRequest, "/config/baseUrl")
	changed := admin.Patch(source, apitest.Object{"secrets": apitest.Object{"api_key": second.Ref}}).Expect(http.StatusOK)
	assert.Equal(t, second.ID, changed.Text("data.secrets.api_key.id"))
	assert.Equal(t, []string{"credential_source"}, admin.Get(s.ns+"/secrets/"+second.ID+"/uses").Each("kind"))
	admin.Delete(source).Expect(http.StatusNoContent)
	admin.Get(source).Refused(fault.NotFound)
}

func TestSigningInToChatGPTEndsAsASource(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	member := s.as(access.Member)
	begun := member.Post(s.ns+"/chatgpt-sign-ins", nil).Expect(http.StatusCreated)
	s.ChatGPT.Approve(begun.Text("data.userCode"))

	done := member.Post(s.ns+"/chatgpt-sign-ins/"+begun.Text("data.id")+"/poll", nil).Expect(http.StatusOK)

	source := member.Get(s.ns + "/credential-sources/" + done.Text("data.sourceId")).Expect(http.StatusOK)
	assert.Equal(t, "chatgpt", source.Text("data.type"))
	assert.JSONEq(t, `{}`, source.JSON("data.secrets"))
}

func TestUsageIsReportedAgainstTheBudget(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	admin, a := s.as(access.NamespaceAdmin), s.Agent("Triage")
	path := s.agentPath(a.ID)
	assert.JSONEq(t, `[]`, admin.Get(path+"/usage").JSON("data.entries"))
	require.NoError(t, s.Usage.Record(t.Context(), s.Namespace, a.ID, apptest.Model, usage.Tokens{Input: 70, Output: 20}))

	admin.Do(http.MethodPut, path+"/budget", `{"monthlyTokens":0}`).Refused(fault.InvalidRequest, usage.BudgetPath)
	set := admin.Do(http.MethodPut, path+"/budget", `{"monthlyTokens":100}`).Expect(http.StatusOK)

	assert.Equal(t, "warning", set.Text("data.state"))
	report := admin.Get(path + "/usage")
	assert.Equal(t, set.JSON("data"), report.JSON("data.budget"))
	assert.JSONEq(t, `{"inputTokens":70,"outputTokens":20}`, report.JSON("data.month"))
	assert.Equal(t, apptest.Model, report.Text("data.entries.0.model"))
}
