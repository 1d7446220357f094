package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/credential"
	"berth/internal/gateway"
	"berth/internal/provider"
	"berth/internal/provider/providertest"
	"berth/internal/redact"
	"berth/internal/secret"
	"berth/internal/usage"
	"berth/web/api/apitest"
	"berth/web/wire"
)

var oneCall = usage.Tokens{Input: providertest.InputTokens, Output: providertest.OutputTokens}

func TestEachProtocolReachesItsProviderWithTheRealKeyAndIsCounted(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	for name, c := range map[string]struct {
		target provider.Target
		route  string
	}{
		"OpenAI chat":         {openAI, "/chat/completions"},
		"OpenAI Responses":    {openAI, "/responses"},
		"Anthropic":           {anthropic, "/v1/messages"},
		"compatible chat":     {compatible(site.Provider.URL, provider.ChatCompletions), "/chat/completions"},
		"compatible Messages": {compatible(site.Provider.URL+"/v1/", provider.Messages), "/v1/messages"},
	} {
		for _, stream := range []bool{false, true} {
			name := fmt.Sprint(name, ", stream ", stream)
			t.Run(name, func(t *testing.T) {
				r := deploy(t, site, name, site.Source(name, c.target), c.target)

				reply := r.Post(c.route, call(stream)).Expect(http.StatusOK)

				assert.Contains(t, reply.Body, "Hello")
				assert.Equal(t, apptest.Key, site.Provider.LastRequest().Key)
				assert.Equal(t, oneCall, r.used())
				assert.Equal(t, 1, site.Count("token_usage WHERE scope_id = ? AND model = ?", r.agent.ID, apptest.Model))
			})
		}
	}
	assert.NotContains(t, site.Logs.String(), apptest.Key)
	assert.NotContains(t, site.Logs.String(), "private question")
}

func TestAReplacedValueIsSentWithTheNextCall(t *testing.T) {
	t.Parallel()
	r := runtimeOf(t, newSite(t), openAI)
	r.Post("/responses", call(false)).Expect(http.StatusOK)
	r.site.Provider.SetKey("sk-replacement-77")
	replace := func(value string) {
		_, err := r.site.Secrets.Update(t.Context(), r.site.Admin, r.site.Namespace, r.source.SecretID(), secret.Patch{Value: &value})
		require.NoError(t, err)
	}

	replace("sk-replacement-77")
	r.Post("/responses", call(false)).Expect(http.StatusOK)

	replace("first line\nsecond line")
	assert.Contains(t, r.Post("/responses", call(false)).Expect(http.StatusBadRequest).Body, "several lines")
}

func TestOnlyTheLatestPlaceholderOfAnAgentWithAGrantWorks(t *testing.T) {
	t.Parallel()
	r := runtimeOf(t, newSite(t), openAI)
	site, ctx := r.site, t.Context()
	refused := func(client apitest.Client, status int) string {
		t.Helper()
		return client.Post("/responses", call(false)).Expect(status).Body
	}
	refused(apitest.New(t, gateway.BaseURL(site.URL, openAI)), http.StatusUnauthorized)
	refused(r.With("Authorization", "Bearer "+site.APIKey(site.Admin)), http.StatusUnauthorized)

	require.Error(t, site.DB.Write(ctx, func(ctx context.Context) error {
		_, err := site.Gateway.Issue(ctx, r.agent.ID, r.source.ID)
		return errors.Join(err, errors.New("the deploy failed"))
	}))
	r.Get("/models").Expect(http.StatusOK)

	next, err := site.Gateway.Issue(ctx, r.agent.ID, r.source.ID)
	require.NoError(t, err)
	assert.Zero(t, site.Count("placeholders WHERE instr(token_hash, ?)", []byte(next)))
	assert.Contains(t, refused(r.Client, http.StatusUnauthorized), "invalid_api_key")
	latest := r.With("Authorization", "Bearer "+next)
	latest.Get("/models").Expect(http.StatusOK)

	require.NoError(t, site.Access.Unbind(ctx, r.agent.ServicePrincipalID, r.source.ID))
	assert.Contains(t, refused(latest, http.StatusForbidden), "Credential Source permission")
	require.NoError(t, site.Gateway.Revoke(ctx, r.agent.ID))
	refused(latest, http.StatusUnauthorized)
	assert.Len(t, site.Provider.Requests(), 2, "only the lists of models")
}

func TestAModelsKeyOpensOnlyModelCallsAndTheListOfModels(t *testing.T) {
	t.Parallel()
	r := runtimeOf(t, newSite(t), openAI)

	for _, request := range []string{
		"GET /files", "POST /fine_tuning/jobs", "DELETE /models", "GET /responses", "GET /responses/resp_1",
		"POST /threads/t/messages", "POST /responses/../files", "POST /responses%2F..%2Ffiles",
	} {
		method, path, _ := strings.Cut(request, " ")
		assert.Contains(t, r.Do(method, path, call(false)).Expect(http.StatusNotFound).Body, "only model calls", request)
	}

	assert.Empty(t, r.site.Provider.Requests())
}

func TestTheProviderGetsNothingThatIdentifiesTheAgent(t *testing.T) {
	t.Parallel()
	received := make(chan *http.Request, 1)
	r := before(t, func(w http.ResponseWriter, r *http.Request) {
		received <- r
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "provider"})
	})

	reply := r.With("X-Api-Key", "another").With("Cookie", "a=b").With("X-Forwarded-For", "192.0.2.1").With("Openai-Beta", "on").
		Get("/models?client_version=1").Expect(http.StatusOK)

	got := <-received
	assert.Equal(t, "/api/v2/models?client_version=1", got.RequestURI)
	assert.Equal(t, "http://"+got.Host+"/api/v2", r.source.Config.BaseURL)
	assert.Equal(t, []string{"Bearer " + apptest.Key}, got.Header.Values("Authorization"))
	assert.Equal(t, "on", got.Header.Get("Openai-Beta"))
	for _, name := range []string{"X-Api-Key", "Cookie", "X-Forwarded-For"} {
		assert.NotContains(t, got.Header, name)
	}
	assert.NotContains(t, reply.Header, "Set-Cookie")
}

func TestABearerTokenOpensEveryPathOfItsHost(t *testing.T) {
	t.Parallel()
	model := before(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", r.Header.Get("Authorization") == "Bearer "+apptest.Key)
	})
	site := model.site
	source, err := site.Sources.Create(t.Context(), site.Admin, site.Namespace, credential.Input{
		Name: "Tracker", Type: credential.Bearer, Config: model.source.Config, Secrets: model.source.Secrets,
	})
	require.NoError(t, err)
	r := deploy(t, site, "Tracking", source, compatible(model.source.Config.BaseURL, provider.ChatCompletions))

	assert.Equal(t, "DELETE /api/v2/projects/a%2Fb?force=1 true", r.Delete("/projects/a%2Fb?force=1").Body)
}

func TestASourceReachesOnlyAsFarAsItsRegistrantStillMay(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	r := runtimeOf(t, site, compatible(site.Provider.URL, provider.ChatCompletions))
	r.Get("/models").Expect(http.StatusOK)

	require.NoError(t, site.Access.Unbind(t.Context(), site.Admin.ID, access.Installation().ID))

	assert.Contains(t, r.Get("/models").Expect(http.StatusForbidden).Body, "--allow-host")
	assert.Len(t, site.Provider.Requests(), 1)
}

func TestEachWayOfLosingReachStopsTheVeryNextCall(t *testing.T) {
	t.Parallel()
	for name, loss := range map[string]string{
		"a Role loses a permission":  `DELETE FROM role_permissions WHERE role_id = 'role_agent_grant'`,
		"a membership ends":          `DELETE FROM memberships WHERE member_id LIKE 'usr_%'`,
		"the registrant is disabled": `UPDATE principals SET disabled = 1 WHERE kind = 'person'`,
		"the source changes hands":   `UPDATE credential_sources SET registered_by = NULL`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := newSite(t)
			r := runtimeOf(t, site, compatible(site.Provider.URL, provider.ChatCompletions))
			r.Get("/models").Expect(http.StatusOK)

			site.Exec(loss)

			r.Get("/models").Expect(http.StatusForbidden)
		})
	}
}

func TestAReplacedValueIsKeptFromAnAddressWhoseRegistrantHasLostTheSecret(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	target := compatible(site.Provider.URL, provider.ChatCompletions)
	key := site.Secret("Shared", apptest.Key)
	leaver := site.Holder(access.Installation(), "administer installation")
	require.NoError(t, site.Access.Bind(t.Context(), leaver.ID, access.SecretUser, access.Secret(site.Namespace, key.ID)))
	source, err := site.Sources.Create(t.Context(), leaver, site.Namespace, credential.ForKey("Theirs", target, key.Ref))
	require.NoError(t, err)
	r := deploy(t, site, "Triage", source, target)

	require.NoError(t, site.Access.Unbind(t.Context(), leaver.ID, key.ID))
	r.Get("/models").Expect(http.StatusOK)
	_, err = site.Secrets.Update(t.Context(), site.Admin, site.Namespace, key.ID, secret.Patch{Value: new("sk-after-they-left")})
	require.NoError(t, err)

	assert.Contains(t, r.Get("/models").Expect(http.StatusForbidden).Body, "Register it again")
	require.ErrorContains(t, site.Sources.Try(t.Context(), leaver, site.Namespace, source.ID, target), "Register it again")
	assert.Len(t, site.Provider.Requests(), 1)
}

func TestAStreamCannotHideFromTheCount(t *testing.T) {
	t.Parallel()
	r := runtimeOf(t, newSite(t), openAI)
	send := func(fields string) apitest.Reply {
		return r.Post("/chat/completions", `{"model":"`+apptest.Model+`",`+fields+`}`)
	}

	send(`"stream":false,"stream":true`).Expect(http.StatusBadRequest)
	send(`"Stream":true`).Expect(http.StatusBadRequest)
	send(`"stream":true,"stream_options":{},"stream_options":{}`).Expect(http.StatusBadRequest)
	send(`"stream":true,"stream_options":{"include_usage":true,"include_usage":false}`).Expect(http.StatusOK)

	assert.Equal(t, oneCall, r.used())
}

func TestAModelCallMayBeLargerThanOtherRequests(t *testing.T) {
	t.Parallel()
	r := before(t, func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, size)
	})
	body := `{"input":"` + strings.Repeat("a", wire.MaxBody) + `"}`

	assert.Equal(t, strconv.Itoa(len(body)), r.Post("/responses", body).Expect(http.StatusOK).Body)
}

func TestAModelCallPastItsLimitNeverReachesTheProvider(t *testing.T) {
	t.Parallel()
	r := before(t, func(http.ResponseWriter, *http.Request) { t.Error("the provider was called") })
	ofUnknownLength := io.MultiReader(strings.NewReader(strings.Repeat(" ", 64<<20+1)))

	assert.Contains(t, r.Post("/responses", ofUnknownLength).Expect(http.StatusRequestEntityTooLarge).Body, "64 MiB")
}

func TestASpentBudgetRefusesInTheProvidersOwnShape(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	first, second := runtimeOf(t, site, openAI), deploy(t, site, "Second", site.Source("Anthropic", anthropic), anthropic)
	first.budget(first.scope(), oneCall.Total())
	first.budget(access.Namespace(site.Namespace), 2*oneCall.Total())

	first.Post("/responses", call(true)).Expect(http.StatusOK)
	refusal := first.Post("/responses", call(true)).Expect(http.StatusTooManyRequests)
	assert.Equal(t, "insufficient_quota", refusal.Text("error.code"))
	assert.Contains(t, refusal.Text("error.message"), "This Agent has spent its monthly budget of 150 tokens")
	assert.Equal(t, "false", refusal.Header.Get("X-Should-Retry"))

	second.Post("/v1/messages", call(true)).Expect(http.StatusOK)
	refusal = second.Post("/v1/messages", call(true)).Expect(http.StatusTooManyRequests)
	assert.Equal(t, "error", refusal.Text("type"))
	assert.Equal(t, "rate_limit_error", refusal.Text("error.type"))
	assert.Contains(t, refusal.Text("error.message"), "This Namespace")
	assert.Len(t, site.Provider.Requests(), 2)

	second.Get("/v1/models").Expect(http.StatusOK)
	second.budget(access.Namespace(site.Namespace), 1000)
	second.Post("/v1/messages", call(true)).Expect(http.StatusOK)
}

func TestChatGPTCallsSurviveTheEndOfAnAccessToken(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	r := deploy(t, site, "Coder", site.ChatGPTSource(), openAI)
	site.ChatGPT.RevokeAccess()

	assert.Contains(t, r.Post("/responses", call(true)).Expect(http.StatusOK).Body, "response.completed")
	assert.Equal(t, oneCall, r.used())

	site.ChatGPT.RevokeAccess()
	site.ChatGPT.Model.Script(providertest.RepeatKey(http.StatusBadRequest))
	assert.Contains(t, r.Post("/responses", call(true)).Expect(http.StatusBadRequest).Body, redact.Mask, "the new token")

	site.ChatGPT.SignOut()
	assert.Contains(t, r.Post("/responses", call(true)).Expect(http.StatusBadRequest).Text("error.message"), "Sign in to ChatGPT again")
	assert.Empty(t, site.Provider.Requests())
}
