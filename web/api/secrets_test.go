package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
	"berth/internal/secret"
	"berth/web/api/apitest"
)

func (s site) storedValue(t *testing.T, id string) string {
	t.Helper()
	value, _, err := s.Secrets.Open(t.Context(), s.Admin, s.Namespace, id)
	require.NoError(t, err)
	return value
}

func TestASecretIsCreatedFoundEditedAndDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Secret("Other", "b")

	created := s.Post(s.ns+"/secrets", object{"name": "Token", "value": "a"}).Expect(http.StatusCreated)
	id := created.Text("data.id")
	path := s.ns + "/secrets/" + id
	assert.JSONEq(t, `{"kind":"secret","namespaceId":"`+s.Namespace+`","id":"`+id+`"}`, created.JSON("data.ref"))
	assert.Equal(t, created.JSON("data"), s.Get(path).JSON("data"))
	assert.Equal(t, []string{id}, s.Get(s.ns+"/secrets?q=tok").Each("id"))

	assert.Equal(t, "Key", s.Patch(path, object{"name": "Key"}).Text("data.name"))
	assert.Equal(t, "a", s.storedValue(t, id))
	assert.Equal(t, "2", s.Patch(path, object{"value": "c"}).JSON("data.generation"))
	assert.Equal(t, "c", s.storedValue(t, id))

	s.Delete(path).Expect(http.StatusNoContent)
	s.Get(path).Refused(fault.NotFound)
}

func TestASecretInUseNamesItsUserAndStays(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.Agent("Triage")
	path := s.ns + "/secrets/" + a.HarnessAuth.SecretID()

	assert.Equal(t, []string{a.ID}, s.Get(path+"/uses").Each("id"))
	assert.Contains(t, s.Delete(path).Refused(fault.ResourceConflict), "Triage")
}

func TestAPastedValueIsStoredAsItWasMeant(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.Secret("Token", "a").ID
	const pem = "-----BEGIN KEY-----\n  AAAA\n-----END KEY-----\n"
	largest := strings.Repeat("a", secret.MaxValueSize)

	for want, pasted := range map[string]string{"sk-demo-41": " sk-demo-41\r\n", pem: pem, largest: largest} {
		s.Patch(s.ns+"/secrets/"+id, object{"value": pasted}).Expect(http.StatusOK)
		assert.Equal(t, want, s.storedValue(t, id))
	}
}

func TestAValueThatCannotBeAKeyIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.Secret("Token", "kept").ID

	for pasted, message := range map[string]string{
		"sk-…41":                "mask",
		"••••":                  "mask",
		"__OPENCLAW_REDACTED__": "mask",
		"sk-de\u200bmo-41":      "position 6",
		"sk-de\x00mo-41":        "NUL",
		"":                      "empty",
		strings.Repeat("sk-de", secret.MaxValueSize): "64 KiB",
	} {
		reply := s.Patch(s.ns+"/secrets/"+id, object{"value": pasted})
		assert.Contains(t, reply.Refused(fault.InvalidRequest, "/value"), message)
		assert.NotContains(t, reply.Body, "sk-")
	}
	assert.Equal(t, "kept", s.storedValue(t, id))
}

func TestASecretsValueIsInNoReplyOrLog(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	path, secretPath := s.agentPath(a.ID), s.ns+"/secrets/"+a.HarnessAuth.SecretID()
	var replies strings.Builder
	keep := func(reply apitest.Reply) { replies.WriteString(reply.Expect(http.StatusOK).Body) }

	keep(s.Patch(secretPath, object{"value": apptest.Key}))
	for _, message := range []string{harnesstest.SayKey, harnesstest.PrintKey, "My key is " + apptest.Key} {
		body := object{"message": message, "session": "one"}
		keep(s.Post(path+"/chat", body))
		keep(s.With("Accept", "text/event-stream").Post(path+"/chat", body))
	}
	for _, read := range []string{s.ns + "/secrets", secretPath, path, path + "/revisions", path + "/logs", path + "/chat?session=one"} {
		keep(s.Get(read))
	}

	assert.Contains(t, replies.String(), "model key: ")
	assert.NotContains(t, replies.String(), apptest.Key)
	assert.NotContains(t, s.Logs.String(), apptest.Key)
}
