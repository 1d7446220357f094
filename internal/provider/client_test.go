package provider_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/outbound"
	"berth/internal/provider"
)

const (
	goodKey = "sk-demo-4f9a71c2"
	model   = "acme/owl-3:8b-free"
)

// newClient points every trusted address at origin, so that no test can reach
// a real provider.
func newClient(origin string) *provider.Client {
	return provider.NewClient(outbound.NewGuard(outbound.Options{}), provider.Addresses{OpenAI: origin, Anthropic: origin, Echo: origin})
}

func compatible(baseURL string) provider.Target {
	return provider.Target{Kind: provider.Compatible, Name: "local", Model: model, BaseURL: baseURL, API: provider.ChatCompletions}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func serveReply(t *testing.T, status int, body string) string {
	t.Helper()
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// requireFailure checks the cause of err and returns its message.
func requireFailure(t *testing.T, err error, cause provider.Cause) string {
	t.Helper()
	var failure *provider.Failure
	require.ErrorAs(t, err, &failure)
	require.Equal(t, cause, failure.Cause, failure.Message)
	return failure.Message
}

func TestResolveGivesEachProviderItsAddressAndAPI(t *testing.T) {
	client := provider.NewClient(outbound.NewGuard(outbound.Options{}), provider.Addresses{})
	for _, want := range []provider.Target{
		{Kind: provider.OpenAI, BaseURL: "https://api.openai.com/v1", API: provider.Responses},
		{Kind: provider.Anthropic, BaseURL: "https://api.anthropic.com", API: provider.Messages},
		{Kind: provider.Echo, BaseURL: "http://berth.test/tools/offline-echo/v1", API: provider.ChatCompletions},
	} {
		assert.Equal(t, want, client.Resolve(provider.Target{Kind: want.Kind, BaseURL: "https://typed.test"}, "http://berth.test/tools/"))
	}
	typed := compatible("https://typed.test/v1")
	assert.Equal(t, typed, client.Resolve(typed, "http://berth.test"))
}

func TestOnlyTypedAddressesNeedPermission(t *testing.T) {
	origin := serveReply(t, http.StatusOK, "")
	client := newClient(origin)

	require.NoError(t, client.Permit(t.Context(), provider.Target{Kind: provider.OpenAI}, outbound.Public))
	require.NoError(t, client.Permit(t.Context(), compatible(origin), outbound.Private))
	require.ErrorIs(t, client.Permit(t.Context(), compatible(origin), outbound.Public), outbound.ErrRefused)
	require.ErrorIs(t, client.Permit(t.Context(), provider.Target{BaseURL: origin}, outbound.Public), outbound.ErrRefused)
}

func TestEveryProviderButCompatibleHasAModelList(t *testing.T) {
	for _, kind := range provider.Kinds() {
		assert.Equal(t, kind == provider.Compatible, len(kind.Models()) == 0, kind)
	}
}
