package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/secret"
)

func trialOf(baseURL, model, key string) object {
	return object{"values": json.RawMessage(endpointValues(baseURL, model)), "apiKey": key}
}

func TestTheProviderGetsTheKeyAndModelHoweverTheyWerePasted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	endings := []string{"", "/v1", "/v1/", "/v1/chat/completions"}

	for _, ending := range endings {
		s.Post(s.ns+"/agents/test-connection", trialOf(s.Provider.URL+ending, apptest.Model, " "+apptest.Key+"\r\n")).Expect(http.StatusNoContent)
	}

	assert.Len(t, s.Provider.Requests(), len(endings))
	for _, got := range s.Provider.Requests() {
		assert.Equal(t, []string{"/v1/chat/completions", apptest.Key, apptest.Model}, []string{got.Path, got.Key, got.Model})
	}
	assert.Zero(t, s.Count("secrets"))
}

func TestAFailedConnectionNamesTheFieldToFix(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.ns + "/agents/test-connection"
	const address, wrongKey = "/values/models/providers/local/baseUrl", "sk-wrong-77aa01"
	website := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Welcome</html>") }))
	defer website.Close()
	stored := s.Secret("Key", wrongKey).Ref

	rejected := s.Post(path, trialOf(s.Provider.URL, apptest.Model, wrongKey))
	rejected.Refused(fault.InvalidRequest, "/apiKey")
	assert.NotContains(t, rejected.Body+s.Logs.String(), wrongKey)

	s.Post(path, object{"values": apptest.Values(), "secretRef": stored}).Refused(fault.InvalidRequest, "/secretRef")
	s.Post(path, object{"values": apptest.Values(), "secretRef": stored, "apiKey": wrongKey}).Refused(fault.InvalidRequest, "/apiKey")
	s.Post(path, object{"values": apptest.Values(), "secretRef": secret.RefTo("ns_other", stored.ID)}).Refused(fault.InvalidRequest, "/secretRef/namespaceId")
	s.Post(path, object{"values": object{}}).Refused(fault.InvalidRequest, "/values/agents/defaults/model")
	s.Post(path, trialOf(s.Provider.URL, "acme/none", apptest.Key)).Refused(fault.InvalidRequest, "/values/agents/defaults/model")
	assert.Contains(t, s.Post(path, trialOf(website.URL, apptest.Model, apptest.Key)).Refused(fault.InvalidRequest, address), website.URL+"/v1/chat/completions")
}

func TestAnEndpointsModelsAreListed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.ns + "/agents/models"

	listed := s.Post(path, object{"baseUrl": s.Provider.URL + "/v1/", "secretRef": s.Secret("Key", apptest.Key).Ref}).Expect(http.StatusOK)

	assert.Contains(t, listed.Each("id"), apptest.Model)
	s.Post(path, object{"baseUrl": s.Provider.URL}).Refused(fault.InvalidRequest, "/apiKey")
	s.Post(path, object{"baseUrl": ""}).Refused(fault.InvalidRequest, "/baseUrl")
}

func TestAMemberReachesNeitherLoopbackNorAnothersSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	member := s.as(access.Member)

	assert.Equal(t, "/baseUrl", member.Post(s.ns+"/agents/models", object{"baseUrl": s.Provider.URL}).Text("error.details.0.path"))
	member.Post(s.ns+"/agents/test-connection", object{"values": apptest.Values(), "secretRef": s.Secret("Key", apptest.Key).Ref}).
		Refused(fault.Forbidden, "/secretRef")

	assert.Empty(t, s.Provider.Requests())
}
