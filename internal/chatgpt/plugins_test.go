package chatgpt_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/chatgpt"
	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/fault"
	"berth/internal/plugin"
)

func TestPagesThroughALargeCatalogue(t *testing.T) {
	server, all := chatgpttest.New(t), chatgpttest.Plugins(2000)
	token := server.ServiceAccountToken()
	entries, next, err := server.Client().Plugins(t.Context(), token, "")
	require.NoError(t, err)
	assert.Empty(t, entries)
	assert.Empty(t, next)

	server.SetPlugins(all...)
	for isFirst := true; isFirst || next != ""; isFirst = false {
		var page []plugin.Entry
		page, next, err = server.Client().Plugins(t.Context(), token, next)
		require.NoError(t, err)
		entries = append(entries, page...)
	}

	require.Len(t, entries, 2000)
	assert.Equal(t, 1+2000/chatgpttest.PageSize, server.PluginRequests())
	assert.Equal(t, "plugin-2000@openai-curated-remote", entries[1999].ID)
	assert.Empty(t, entries[1999].Tools)
}

func TestFindsOnePluginWithItsTools(t *testing.T) {
	server, all := chatgpttest.New(t), chatgpttest.Plugins(chatgpttest.PageSize+1)
	server.SetPlugins(all...)
	token, last := server.ServiceAccountToken(), all[len(all)-1]

	found, err := server.Client().Plugin(t.Context(), token, last.ID)
	require.NoError(t, err)
	assert.Equal(t, last, found)

	_, err = server.Client().Plugin(t.Context(), token, "plugin-0001@elsewhere")
	assert.True(t, fault.Is(err, fault.NotFound), err)
}

func TestEachFailureOfTheCatalogueHasItsOwnMessage(t *testing.T) {
	server := chatgpttest.New(t)
	token := server.ServiceAccountToken()
	expect := func(ctx context.Context, token string, code fault.Code, words string) {
		t.Helper()
		_, _, listing := server.Client().Plugins(ctx, token, "")
		_, finding := server.Client().Plugin(ctx, token, "notes@"+chatgpt.Marketplace)
		for _, err := range []error{listing, finding} {
			require.ErrorContains(t, err, words)
			assert.Equal(t, code, fault.From(err).Code)
			assert.NotContains(t, err.Error(), token)
		}
	}

	expect(t.Context(), "at-unknown", fault.InvalidRequest, "rejected this token")
	expect(t.Context(), "at-two\nlines", fault.InvalidRequest, "rejected this token")
	server.FailPlugins(http.StatusTooManyRequests)
	expect(t.Context(), token, fault.RateLimited, "too many requests")
	server.FailPlugins(http.StatusBadGateway)
	expect(t.Context(), token, fault.DependencyUnavailable, "not available")
	server.HoldPlugins()
	impatient, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	expect(impatient, token, fault.DependencyUnavailable, "too long")
}

func TestListsOnlyPluginsThatGiveToolsAndBoundsTheirText(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"pagination":{"next_page_token":"again"},"plugins":[
			{"name":"skills-only","release":{}},
			{"name":"barred","status":"DISABLED_BY_ADMIN","release":{"app_ids":["a"]}},
			{"name":"odd@name","release":{"app_ids":["b"]}},
			{"name":"notes","release":{"app_ids":["c"],"description":"Two\nlines` + strings.Repeat("é", 900) + `"}}]}`))
	}))
	defer server.Close()
	client := chatgpt.Client{AuthURL: server.URL, BackendURL: server.URL}

	entries, next, err := client.Plugins(t.Context(), "at-any", "")

	require.NoError(t, err)
	require.Len(t, entries, 1)
	assert.Equal(t, "notes", entries[0].Name)
	assert.Equal(t, "Two lines"+strings.Repeat("é", 491), entries[0].Description)
	_, _, err = client.Plugins(t.Context(), "at-any", next)
	assert.True(t, fault.Is(err, fault.DependencyUnavailable), "a page that leads to itself would never end")
}
