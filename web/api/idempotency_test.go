package api_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/web/api/apitest"
)

const idempotencyKey = "Idempotency-Key"

func TestEveryCreateRepeatsItsFirstResult(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	for path, body := range map[string]any{
		"/namespaces":            object{"name": "Support"},
		s.ns + "/secrets":        object{"name": "Token", "value": "sk-demo-41"},
		s.ns + "/configurations": configurationOf(bigValues),
		s.ns + "/agents":         object{"name": "Triage", "configurationId": s.Configuration(apptest.Values(), nil).ID},
	} {
		client := s.With(idempotencyKey, path)
		first, second := client.Post(path, body).Expect(http.StatusCreated), client.Post(path, body).Expect(http.StatusCreated)
		assert.Equal(t, first.JSON("data"), second.JSON("data"))
		assert.NotEqual(t, first.Text("meta.requestId"), second.Text("meta.requestId"))
	}
	assert.Zero(t, s.Count("idempotency_keys WHERE instr(request_digest || sealed_result, 'sk-demo-41')"))
}

func TestALinkAndASignInCodeAreRepeatedButNotStoredInTheClear(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ada := s.Post("/iam/people", object{"email": "ada@example.com"}).Expect(http.StatusCreated).Text("data.id")
	for path, field := range map[string]string{"/iam/people/" + ada + "/link": "data.url", s.ns + "/chatgpt-sign-ins": "data.userCode"} {
		client := s.With(idempotencyKey, path)
		first, second := client.Post(path, nil).Expect(http.StatusCreated), client.Post(path, nil).Expect(http.StatusCreated)

		assert.Equal(t, first.JSON("data"), second.JSON("data"))
		assert.Zero(t, s.Count("idempotency_keys WHERE instr(sealed_result, CAST(? AS BLOB))", first.Text(field)))
		client.Post("/namespaces", object{"name": "Support"}).Refused(fault.ResourceConflict)
	}
	assert.Equal(t, 1, s.Count("audit_events WHERE action = 'issue-link' AND target_id = ?", ada))
	assert.Equal(t, 1, s.Count("chatgpt_sign_ins"))
}

func TestAProvisioningHonoursItsKeyBesideItsRequestID(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	request := apptest.Request("Triage", apptest.Values(), apptest.KeyFrom(s.Namespace, s.Secret("Key", apptest.Key).ID))
	provision := func() apitest.Reply { return s.With(idempotencyKey, "once").Post(s.ns+"/agents/provision", request) }

	first, second := provision().Expect(http.StatusAccepted), provision().Expect(http.StatusAccepted)
	assert.Equal(t, first.JSON("data"), second.JSON("data"))

	request.RequestID, request.Name = "another", "Another"
	provision().Expect(http.StatusConflict)
}

func TestCreatesSentAtOnceMakeOneAgent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	body := object{"name": "Triage", "configurationId": s.Configuration(apptest.Values(), nil).ID}

	replies := make([]apitest.Reply, 8)
	var sending sync.WaitGroup
	for i := range replies {
		sending.Go(func() { replies[i] = s.With(idempotencyKey, "once").Post(s.ns+"/agents", body) })
	}
	sending.Wait()

	saved := s.Get(s.ns + "/agents").Each("id")
	require.Len(t, saved, 1)
	for _, reply := range replies {
		assert.Equal(t, saved[0], reply.Expect(http.StatusCreated).Text("data.id"))
	}
}

func TestADeployIsNotRepeatedOnceItHasEnded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.Agent("Triage").ID
	deploy := func() string {
		return s.With(idempotencyKey, "release-7").Post(s.agentPath(id)+"/deploy", nil).Expect(http.StatusAccepted).Text("data.id")
	}

	first := deploy()
	s.AwaitVersion(id, first)

	assert.Equal(t, first, deploy())
	assert.Equal(t, 1, s.Count("revisions"))
}

func TestAnIdempotencyKeyBelongsToOneRequestOfOneCaller(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	elsewhere := "/namespaces/" + s.Post("/namespaces", object{"name": "Other"}).Text("data.id")
	client := s.With(idempotencyKey, "k")
	id := client.Post(s.ns+"/secrets", `{"name":"Token","value":"a"}`).Text("data.id")

	assert.Equal(t, id, client.Post(s.ns+"/secrets", `{ "value": "a", "name": "Token" }`).Text("data.id"), "layout does not count")
	client.Post(s.ns+"/secrets", `{"name":"Token","value":"b"}`).Refused(fault.ResourceConflict)
	client.Post(elsewhere+"/secrets", `{"name":"Token","value":"a"}`).Refused(fault.ResourceConflict)
	client.Post("/namespaces", `{"name":"Token"}`).Refused(fault.ResourceConflict)
	s.as(access.Viewer).With(idempotencyKey, "k").Post(s.ns+"/secrets", `{"name":"Token","value":"a"}`).Refused(fault.Forbidden)
}

func TestARefusedCreateDoesNotUseUpItsKey(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	client := s.With(idempotencyKey, "k")

	client.Post("/namespaces", object{"name": "Default"}).Refused(fault.ResourceConflict, "/name")
	client.Post("/namespaces", object{"name": "Support"}).Expect(http.StatusCreated)

	tooLong := s.With(idempotencyKey, strings.Repeat("k", 256)).Post("/namespaces", object{"name": "Sales"})
	assert.Contains(t, tooLong.Refused(fault.InvalidRequest), "255")
}

func TestAnIdempotencyKeyIsForgottenAfterADay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.With(idempotencyKey, "old").Post("/namespaces", object{"name": "Support"}).Expect(http.StatusCreated)
	s.Exec(`UPDATE idempotency_keys SET created_at = ?`, time.Now().Add(-25*time.Hour))
	s.With(idempotencyKey, "new").Post("/namespaces", object{"name": "Sales"}).Expect(http.StatusCreated)

	require.NoError(t, s.Tidy(t.Context()))

	s.With(idempotencyKey, "old").Post("/namespaces", object{"name": "Legal"}).Expect(http.StatusCreated)
	s.With(idempotencyKey, "new").Post("/namespaces", object{"name": "Finance"}).Refused(fault.ResourceConflict)
}
