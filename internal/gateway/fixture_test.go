package gateway_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/credential"
	"berth/internal/gateway"
	"berth/internal/provider"
	"berth/internal/usage"
	"berth/web/api/apitest"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

var (
	openAI    = provider.Target{Kind: provider.OpenAI}
	anthropic = provider.Target{Kind: provider.Anthropic}
)

func compatible(baseURL string, api provider.API) provider.Target {
	return provider.Target{Kind: provider.Compatible, BaseURL: baseURL, API: api}
}

func newSite(t *testing.T) *webtest.Site {
	t.Helper()
	return webtest.New(t, webtest.Options{Prefix: "/tools/agents", Options: apptest.Options{WithoutSchema: true}})
}

// runtime calls the gateway as an Agent's runtime does, with what a deploy gives it.
type runtime struct {
	apitest.Client
	t      *testing.T
	site   *webtest.Site
	agent  agent.Agent
	source credential.Source
}

func deploy(t *testing.T, site *webtest.Site, name string, source credential.Source, target provider.Target) runtime {
	t.Helper()
	a := site.Agent(name)
	require.NoError(t, site.Access.Bind(t.Context(), a.ServicePrincipalID, access.AgentGrant, access.Source(site.Namespace, source.ID)))
	placeholder, err := site.Gateway.Issue(t.Context(), a.ID, source.ID)
	require.NoError(t, err)
	client := apitest.New(t, gateway.BaseURL(site.URL, target))
	if target.Kind == provider.Anthropic || target.API == provider.Messages {
		client = client.With("X-Api-Key", placeholder).With("Anthropic-Version", "2023-06-01")
	} else {
		client = client.With("Authorization", "Bearer "+placeholder)
	}
	return runtime{client, t, site, a, source}
}

func runtimeOf(t *testing.T, site *webtest.Site, target provider.Target) runtime {
	t.Helper()
	return deploy(t, site, "Triage", site.Source("Provider", target), target)
}

// before is a runtime whose provider is the test's own handler.
func before(t *testing.T, handler http.HandlerFunc) runtime {
	t.Helper()
	site, endpoint := newSite(t), httptest.NewServer(handler)
	t.Cleanup(endpoint.Close)
	return runtimeOf(t, site, compatible(endpoint.URL+"/api/v2", provider.ChatCompletions))
}

func call(stream bool) apitest.Object {
	prompt := []apitest.Object{{"role": "user", "content": "a private question"}}
	return apitest.Object{"model": apptest.Model, "stream": stream, "store": false, "messages": prompt, "input": prompt}
}

func (r runtime) scope() access.Resource { return access.Agent(r.site.Namespace, r.agent.ID) }

func (r runtime) used() usage.Tokens {
	r.t.Helper()
	report, err := r.site.Usage.Report(r.t.Context(), r.site.Admin, r.scope())
	require.NoError(r.t, err)
	var all usage.Tokens
	for _, entry := range report.Entries {
		all = all.Plus(entry.Tokens)
	}
	return all
}

func (r runtime) budget(scope access.Resource, tokens int64) {
	r.t.Helper()
	_, err := r.site.Usage.SetBudget(r.t.Context(), r.site.Admin, scope, tokens)
	require.NoError(r.t, err)
}
