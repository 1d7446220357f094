package provider_test

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/outbound"
	"berth/internal/provider"
	"berth/internal/provider/echo"
	"berth/internal/provider/providertest"
)

func tryAt(t *testing.T, baseURL string) error {
	t.Helper()
	return newClient(baseURL).Try(t.Context(), compatible(baseURL), goodKey, outbound.Private)
}

func TestTryTellsKeyModelAndOutageApartInEachProtocol(t *testing.T) {
	for kind, path := range map[provider.Kind]string{
		provider.OpenAI:     "/v1/responses",
		provider.Anthropic:  "/v1/messages",
		provider.Compatible: "/v1/chat/completions",
	} {
		t.Run(string(kind), func(t *testing.T) {
			server := providertest.New(t, providertest.Options{Key: goodKey, Models: []string{model}})
			try := func(id, key string) error {
				target := provider.Target{Kind: kind, Model: id, BaseURL: server.URL + "/v1"}
				return newClient(server.URL).Try(t.Context(), target, key, outbound.Private)
			}

			require.NoError(t, try(model, " "+goodKey+"\r\n"))
			sent := server.Requests()[0]
			assert.Equal(t, []string{path, goodKey, model}, []string{sent.Path, sent.Key, sent.Model})

			assert.Equal(t, "The provider rejected this key", requireFailure(t, try(model, "sk-old"), provider.KeyRejected))
			assert.Equal(t, "This endpoint needs an API key", requireFailure(t, try(model, ""), provider.KeyRejected))
			assert.Contains(t, requireFailure(t, try("owl-4", goodKey), provider.ModelUnknown), `"owl-4"`)
			for _, status := range []int{429, 503, 529} {
				server.Script(providertest.Status(status))
				requireFailure(t, try(model, goodKey), provider.Unavailable)
			}
			server.Script(providertest.OutOfQuota())
			assert.Contains(t, requireFailure(t, try(model, goodKey), provider.Unavailable), "quota")
		})
	}
}

func TestTryReadsEachServersErrors(t *testing.T) {
	for name, test := range map[string]struct {
		status int
		body   string
		cause  provider.Cause
		says   string
	}{
		"Ollama, model not pulled":   {404, `{"error":{"message":"model \"owl\" not found, try pulling it first","type":"api_error"}}`, provider.ModelUnknown, model},
		"vLLM, unknown model":        {404, "{\"object\":\"error\",\"message\":\"The model `owl` does not exist.\",\"code\":404}", provider.ModelUnknown, model},
		"OpenRouter, unknown model":  {400, `{"error":{"message":"owl is not a valid model ID","code":400}}`, provider.ModelUnknown, model},
		"OpenRouter, retired model":  {404, `{"error":{"message":"No endpoints found for owl.","code":404}}`, provider.ModelUnknown, model},
		"OpenAI, model withheld":     {403, `{"error":{"message":"Project has no access","code":"model_not_found"}}`, provider.ModelUnknown, model},
		"Google, wrong key":          {400, `[{"error":{"code":400,"message":"API key not valid."}}]`, provider.KeyRejected, "rejected"},
		"restricted key":             {403, `{"error":{"type":"permission_error"}}`, provider.KeyRejected, "permission"},
		"plain refusal":              {401, `Unauthorized`, provider.KeyRejected, "rejected"},
		"wrong key inside a 200":     {200, `{"error":{"message":"User not found.","code":401}}`, provider.KeyRejected, "rejected"},
		"wrong key inside a stream":  {200, "data: {\"error\":{\"type\":\"authentication_error\"}}\n\n", provider.KeyRejected, "rejected"},
		"outage inside a 200":        {200, "\n \n" + `{"error":{"message":"Provider returned error","code":502}}`, provider.Unavailable, "502"},
		"quota after a stream opens": {200, "data: {\"type\":\"response.created\"}\n\ndata: {\"type\":\"error\",\"code\":\"insufficient_quota\"}\n\n", provider.Unavailable, "quota"},
		"OpenAI, no quota":           {429, `{"error":{"code":"insufficient_quota"}}`, provider.Unavailable, "quota"},
		"Anthropic, no credit":       {400, `{"type":"error","error":{"message":"Your credit balance is too low"}}`, provider.Unavailable, "credit"},
		"OpenAI, no prepaid credit":  {429, `{"error":{"code":"credit_balance_exhausted"}}`, provider.Unavailable, "credit"},
		"OpenAI, project's limit":    {429, `{"error":{"code":"project_spend_limit_exceeded"}}`, provider.Unavailable, "quota"},
		"OpenAI, assigned limit":     {429, `{"error":{"code":"organization_usage_limit_exceeded"}}`, provider.Unavailable, "quota"},
		"OpenAI, IP allow list":      {401, `{"error":{"code":"ip_not_authorized"}}`, provider.KeyRejected, "IP address"},
		"Anthropic, own limit":       {400, `{"error":{"message":"You have reached your specified workspace API usage limits."}}`, provider.Unavailable, "quota"},
		"Anthropic, tier's limit":    {429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, provider.Unavailable, "quota"},
		"OpenAI, region":             {403, `{"error":{"code":"unsupported_country_region_territory"}}`, provider.Unavailable, "region"},
		"llama.cpp, still loading":   {503, `{"error":{"code":503,"message":"Loading model"}}`, provider.Unavailable, "503"},
		"proxy's outage page":        {502, `<html>Bad Gateway</html>`, provider.Unavailable, "502"},
		"some other objection":       {422, `{"detail":"temperature is required"}`, provider.Unavailable, "422"},
		"endless answer":             {200, `{"choices":"` + strings.Repeat("a", 2<<20), provider.Unavailable, "too large"},
		"Ollama, unknown route":      {404, `404 page not found`, provider.AddressWrong, "/v1/chat/completions is not a route"},
		"vLLM, unknown route":        {404, `{"detail":"Not Found"}`, provider.AddressWrong, "not a route"},
		"LM Studio, unknown route":   {200, `{"error":"Unexpected endpoint or method."}`, provider.AddressWrong, "not a route"},
		"sign-in page":               {403, "\n<!DOCTYPE html>", provider.AddressWrong, "web page"},
		"another API":                {200, `{"status":"ok"}`, provider.AddressWrong, "did not answer like the Chat Completions API"},
	} {
		t.Run(name, func(t *testing.T) {
			err := tryAt(t, serveReply(t, test.status, test.body)+"/v1")

			assert.Contains(t, requireFailure(t, err, test.cause), test.says)
			assert.Equal(t, err.Error(), fault.From(err).Message)
			assert.Equal(t, test.cause == provider.Unavailable, fault.Is(err, fault.DependencyUnavailable))
		})
	}
}

func TestTryAcceptsAnySignThatTheModelRan(t *testing.T) {
	for name, test := range map[string]struct {
		status int
		body   string
	}{
		"all tokens spent on reasoning": {200, `{"error":null,"choices":[{"message":{"content":null},"finish_reason":"length"}]}`},
		"limit reported as an error":    {400, `{"error":{"message":"Could not finish the message because max_tokens or model output limit was reached."}}`},
		"answer that sounds like error": {200, `{"choices":[{"message":{"content":"model not found"}}]}`},
		"unlabeled stream":              {200, "data: {\"choices\":[]}\n\ndata: [DONE]\n\n"},
	} {
		assert.NoError(t, tryAt(t, serveReply(t, test.status, test.body)), name)
	}
}

func TestTryDoesNotWaitForAStreamToEnd(t *testing.T) {
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, ": working\n\ndata: {\"choices\":[]}\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})

	assert.NoError(t, tryAt(t, origin))
}

func TestTryRenamesTheTokenLimitForReasoningModels(t *testing.T) {
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"max_tokens"`) {
			http.Error(w, `{"error":{"message":"Use 'max_completion_tokens' instead."}}`, http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, `{"choices":[]}`)
	})

	assert.NoError(t, tryAt(t, origin))
}

func TestWebPageShowsTheURLTriedAndTheFix(t *testing.T) {
	origin := providertest.New(t, providertest.Options{}).URL

	assert.Equal(t,
		origin+"/chat/completions answered with a web page, not an API. Try the base URL "+origin+"/v1",
		requireFailure(t, tryAt(t, origin), provider.AddressWrong))

	err := newClient(origin+"/wrong").Try(t.Context(), provider.Target{Kind: provider.Anthropic}, goodKey, outbound.Public)
	assert.Contains(t, requireFailure(t, err, provider.AddressWrong), "--anthropic-url")
}

func TestKeyDoesNotFollowARedirect(t *testing.T) {
	elsewhere := providertest.New(t, providertest.Options{})
	origin := serve(t, http.RedirectHandler(elsewhere.URL+"/v1/messages", http.StatusTemporaryRedirect).ServeHTTP)

	for _, target := range []provider.Target{compatible(origin), {Kind: provider.Anthropic, Model: model}} {
		err := newClient(origin).Try(t.Context(), target, goodKey, outbound.Private)
		assert.Contains(t, requireFailure(t, err, provider.AddressWrong), "redirect")
	}
	assert.Empty(t, elsewhere.Requests())
}

func TestKeyNeverAppearsInAFailure(t *testing.T) {
	for name, origin := range map[string]string{
		"whole":       serveReply(t, 401, `{"error":{"message":"Incorrect API key: `+goodKey+`"}}`),
		"in part":     serveReply(t, 400, `{"error":{"message":"Cannot use sk-de***71c2"}}`),
		"in location": serve(t, http.RedirectHandler("/login?key="+goodKey, http.StatusFound).ServeHTTP),
		"in a broken reply": serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, goodKey+"\r\n\r\n")
				_ = conn.Close()
			}
		}),
	} {
		err := tryAt(t, origin)
		require.Error(t, err, name)
		for ; err != nil; err = errors.Unwrap(err) {
			assert.NotContains(t, err.Error(), "71c2", name)
		}
	}
}

func TestTrySendsNothingWhenItCannotOrMayNot(t *testing.T) {
	server := providertest.New(t, providertest.Options{})
	client, target := newClient(server.URL), compatible(server.URL+"/v1")

	err := client.Try(t.Context(), target, goodKey, outbound.Public)
	require.ErrorIs(t, err, outbound.ErrRefused)
	assert.Contains(t, requireFailure(t, err, provider.AddressRefused), "--allow-host")

	requireFailure(t, client.Try(t.Context(), target, "sk-one\nsk-two", outbound.Private), provider.KeyRejected)
	requireFailure(t, client.Try(t.Context(), compatible(""), goodKey, outbound.Private), provider.AddressWrong)

	target.API = "google-generative-ai"
	err = client.Try(t.Context(), target, goodKey, outbound.Private)
	assert.Contains(t, requireFailure(t, err, provider.Unavailable), "not checked")

	assert.Empty(t, server.Requests())
}

func TestConnectionProblemsAreNamed(t *testing.T) {
	plain := httptest.NewServer(http.NotFoundHandler())
	err := tryAt(t, strings.Replace(plain.URL, "http:", "https:", 1))
	assert.Contains(t, requireFailure(t, err, provider.AddressWrong), "start the address with http://")

	plain.Close()
	assert.Contains(t, requireFailure(t, tryAt(t, plain.URL), provider.Unavailable), "Nothing is listening")

	selfSigned := httptest.NewUnstartedServer(http.NotFoundHandler())
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()
	assert.Contains(t, requireFailure(t, tryAt(t, selfSigned.URL), provider.Unavailable), "certificate")
}

func TestTimeoutIsAnOutage(t *testing.T) {
	origin := providertest.New(t, providertest.Options{}).URL
	ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()

	err := newClient(origin).Try(ctx, compatible(origin+"/v1"), goodKey, outbound.Private)

	assert.Contains(t, requireFailure(t, err, provider.Unavailable), "in time")
}

func TestCancellationIsNotBlamedOnTheProvider(t *testing.T) {
	server, hold := providertest.New(t, providertest.Options{}), providertest.Hang()
	server.Script(hold)
	ctx, cancel := context.WithCancelCause(t.Context())
	go func() {
		<-hold.Arrived()
		cancel(errors.New("shutting down"))
	}()

	err := newClient(server.URL).Try(ctx, compatible(server.URL+"/v1"), goodKey, outbound.Private)

	assert.Equal(t, context.Canceled, err)
	<-hold.Abandoned()
}

func TestOfflineEchoWorksForAMemberWithNoKey(t *testing.T) {
	origin := serve(t, http.StripPrefix(echo.Path, echo.Handler()).ServeHTTP)
	target := provider.Target{Kind: provider.Echo, Model: echo.Model}

	assert.NoError(t, newClient(origin).Try(t.Context(), target, "", outbound.Public))
	assert.NoError(t, newClient(origin+echo.Path).Try(t.Context(), target, "", outbound.Public))
}
