package provider_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/outbound"
	"berth/internal/provider"
	"berth/internal/provider/providertest"
)

func listAt(t *testing.T, origin string) ([]string, error) {
	t.Helper()
	return newClient(origin).ListModels(t.Context(), compatible(origin+"/v1"), goodKey, outbound.Private)
}

func TestModelsAreListedSortedAndOnce(t *testing.T) {
	server := providertest.New(t, providertest.Options{Key: goodKey, Models: []string{"wren", model, "wren", "", "two\nlines"}})

	ids, err := listAt(t, server.URL)
	require.NoError(t, err)
	assert.Equal(t, []string{model, "wren"}, ids)

	server.SetKey("sk-new")
	_, err = listAt(t, server.URL)
	requireFailure(t, err, provider.KeyRejected)
}

func TestAListInAnthropicsProtocolGoesBeyondItsUsualPage(t *testing.T) {
	models := strings.Split("abcdefghijklmnopqrstuvwxyz", "")
	server := providertest.New(t, providertest.Options{Models: models})
	target := provider.Target{Kind: provider.Compatible, BaseURL: server.URL, API: provider.Messages}

	ids, err := newClient(server.URL).ListModels(t.Context(), target, goodKey, outbound.Private)

	require.NoError(t, err)
	assert.Equal(t, models, ids)
}

func TestUnusualModelListsAreRead(t *testing.T) {
	for body, want := range map[string][]string{
		`{"object":"list","data":null}`: nil,
		`[{"id":"owl"}]`:                {"owl"},
	} {
		ids, err := listAt(t, serveReply(t, http.StatusOK, body))
		require.NoError(t, err, body)
		assert.Equal(t, want, ids)
	}
}

func TestModelListIsBounded(t *testing.T) {
	many := make([]string, 1500)
	for i := range many {
		many[i] = fmt.Sprint("owl-", i)
	}
	ids, err := listAt(t, providertest.New(t, providertest.Options{Models: many}).URL)
	require.NoError(t, err)
	assert.Len(t, ids, 1000)

	_, err = listAt(t, serveReply(t, http.StatusOK, `{"data":[`+strings.Repeat(" ", 9<<20)))
	assert.Contains(t, requireFailure(t, err, provider.Unavailable), "too large")
}

func TestMissingModelListPointsAtTheAddress(t *testing.T) {
	for body, status := range map[string]int{`{"status":"ok"}`: 200, `{"error":"models route not found"}`: 404} {
		origin := serveReply(t, status, body)
		_, err := listAt(t, origin)
		assert.Contains(t, requireFailure(t, err, provider.AddressWrong), origin+"/v1/models")
	}
}
