package codex_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/harness"
	"berth/internal/provider/echo"
	"berth/internal/provider/providertest"
)

// forbidOutbound sends every call that is not to loopback to a proxy, where it
// fails the test. Call it before making the Agent, so that it outlasts that.
func forbidOutbound(t *testing.T) map[string]string {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("Codex called %s", r.Host)
		w.WriteHeader(http.StatusBadGateway)
	}))
	t.Cleanup(proxy.Close)
	return map[string]string{"HTTPS_PROXY": proxy.URL, "HTTP_PROXY": proxy.URL, "NO_PROXY": "127.0.0.1"}
}

func TestChatsWithOfflineEchoAndCallsNothingElse(t *testing.T) {
	server := httptest.NewServer(http.StripPrefix(echo.Path, echo.Handler()))
	t.Cleanup(server.Close)
	spec := specFor(server.URL + echo.Path)
	spec.Model.Model, spec.ModelKey, spec.Env = echo.Model, "", forbidOutbound(t)
	agent := newAgent(t)
	agent.deploy(t, spec)

	for _, message := range []string{"Hello", "/model other", "Two\nlines, 翻訳"} {
		assert.Equal(t, "You said: "+message, agent.mustSay(t, "echo", message).reply())
	}
}

func TestGivesUpOnAProviderThatCannotBeReached(t *testing.T) {
	gone := httptest.NewServer(http.NotFoundHandler())
	agent := newAgent(t)
	agent.deploy(t, specFor(gone.URL))
	gone.Close()

	_, err := agent.say(t.Context(), "away", "Hello")

	assertUnavailable(t, err, "could not be reached")
}

func serviceAccount(t *testing.T, backend *chatgpttest.Server) harness.Spec {
	t.Helper()
	spec := specFor(backend.BackendURL)
	spec.Model.Model, spec.ModelKey = "gpt-5.5", ""
	spec.AccessToken, spec.Env = backend.ServiceAccountToken(), forbidOutbound(t)
	return spec
}

func TestSignsInAsAServiceAccount(t *testing.T) {
	backend := chatgpttest.New(t)
	spec := serviceAccount(t, backend)
	agent := newAgent(t)
	agent.deploy(t, spec)

	assert.Equal(t, providertest.Greeting, agent.mustSay(t, "service", "Hello").reply())
	assert.Equal(t, spec.AccessToken, backend.Model.LastRequest().Key)

	backend.SignOut()
	_, err := agent.say(t.Context(), "service", "Hello again")
	assertUnavailable(t, err, "rejected this Agent's key")
}

func TestSaysThatAServiceAccountTokenIsRejected(t *testing.T) {
	backend := chatgpttest.New(t)
	spec := serviceAccount(t, backend)
	backend.SignOut()
	agent := newAgent(t)
	agent.deploy(t, spec)

	_, err := agent.say(t.Context(), "service", "Hello")

	assertUnavailable(t, err, "rejected this Agent's key")
	assert.Empty(t, backend.Model.Requests())
}
