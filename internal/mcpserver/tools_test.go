package mcpserver_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
)

var someTools = []plugin.Tool{{ID: "add", Description: "Adds a note"}, {ID: "erase"}, {ID: "find", ReadOnly: true}}

func toolsAt(ctx context.Context, b *apptest.Berth, url, token string) ([]plugin.Tool, error) {
	return b.Servers.Tools(ctx, b.Admin, b.Namespace, b.MCPServer(rand.Text(), url, token).ID)
}

func serve(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestToolsAreListedFromEveryPageAndNoneIsCalled(t *testing.T) {
	b := newBerth(t)
	server := mcptest.New(t, mcptest.Options{Tools: someTools, Token: token, PageSize: 2})

	tools, err := toolsAt(t.Context(), b, server.URL, token)

	require.NoError(t, err)
	assert.Equal(t, someTools, tools)
	assert.Empty(t, server.Calls())
	tools, err = toolsAt(t.Context(), b, mcptest.New(t, mcptest.Options{}).URL, "")
	require.NoError(t, err)
	assert.Equal(t, []plugin.Tool{}, tools)
}

func TestWhatAServerSaysIsBoundedAndNeverHoldsTheToken(t *testing.T) {
	b := newBerth(t)
	many := make([]plugin.Tool, plugin.MaxTools+1)
	for i := range many {
		many[i].ID = fmt.Sprint("tool", i)
	}
	wordy := []plugin.Tool{{ID: "find", Description: "As " + token + strings.Repeat("é", 2000)}}

	tools, err := toolsAt(t.Context(), b, mcptest.New(t, mcptest.Options{Tools: wordy}).URL, token)
	require.NoError(t, err)
	assert.Equal(t, "As ••••"+strings.Repeat("é", 993), tools[0].Description)

	_, err = toolsAt(t.Context(), b, mcptest.New(t, mcptest.Options{Tools: many}).URL, "")
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest), "more than 500 tools")
}

func TestEachFailureHasItsOwnMessage(t *testing.T) {
	b := newBerth(t)
	guarded := mcptest.New(t, mcptest.Options{Tools: someTools, Token: token}).URL
	failing := func(status int) string {
		server := mcptest.New(t, mcptest.Options{})
		server.Fail(status)
		return server.URL
	}
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>"+token) })
	hangUp := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	secure := httptest.NewUnstartedServer(page)
	secure.Config.ErrorLog = log.New(t.Output(), "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	notOnItsCertificate := strings.Replace(secure.URL, "127.0.0.1", "localhost", 1)

	for says, c := range map[string]struct {
		url, token string
		code       fault.Code
		path       string
	}{
		"needs a token":      {guarded, "", fault.InvalidRequest, "/secretRef"},
		"rejected the token": {guarded, "an-old-token", fault.InvalidRequest, "/secretRef"},
		"several lines":      {guarded, "one\ntwo", fault.InvalidRequest, "/secretRef"},
		"HTTP 404":           {guarded + "/sse", token, fault.InvalidRequest, "/url"},
		"not an MCP server":  {serve(t, page), token, fault.InvalidRequest, "/url"},
		"certificate":        {notOnItsCertificate, token, fault.InvalidRequest, "/url"},
		"redirects":          {serve(t, http.RedirectHandler(guarded, http.StatusTemporaryRedirect)), token, fault.InvalidRequest, "/url"},
		"limiting requests":  {failing(http.StatusTooManyRequests), token, fault.RateLimited, ""},
		"HTTP 503":           {failing(http.StatusServiceUnavailable), token, fault.DependencyUnavailable, ""},
		"could not connect":  {serve(t, hangUp), token, fault.DependencyUnavailable, ""},
	} {
		_, err := toolsAt(t.Context(), b, c.url, c.token)
		assert.Contains(t, faulttest.Require(t, err, c.code, c.path), says)
		assert.NotContains(t, err.Error(), token)
	}
}

func TestARedirectWithinTheServerIsFollowed(t *testing.T) {
	b := newBerth(t)
	behind, err := url.Parse(strings.TrimSuffix(mcptest.New(t, mcptest.Options{Tools: someTools, Token: token}).URL, "/mcp"))
	require.NoError(t, err)
	front := http.NewServeMux()
	front.Handle("/mcp/", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	front.Handle("/mcp", httputil.NewSingleHostReverseProxy(behind))

	tools, err := toolsAt(t.Context(), b, serve(t, front)+"/mcp/", token)

	require.NoError(t, err)
	assert.Equal(t, someTools, tools)
}

func TestASilentServerIsGivenUpOnAndCanBeAskedAgain(t *testing.T) {
	b := newBerth(t)
	server := mcptest.New(t, mcptest.Options{Tools: someTools})
	arrived := server.Hang()
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	go func() {
		<-arrived
		giveUp()
	}()

	_, err := toolsAt(ctx, b, server.URL, "")

	assert.Contains(t, faulttest.Require(t, err, fault.DependencyUnavailable), "did not list its tools")
	server.Recover()
	tools, err := toolsAt(t.Context(), b, server.URL, "")
	require.NoError(t, err)
	assert.Equal(t, someTools, tools)
}
