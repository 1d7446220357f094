package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"berth/internal/app/apptest"
	"berth/web/api/apitest"
	"berth/web/webtest"
)

func TestTheReferenceShowsEveryOperationOnce(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})
	tab := site.Browser(site.Nobody("Newcomer")).Open("/account/api")
	var described, shown []string
	for _, id := range gjson.Get(apitest.New(t, site.URL).Get("/openapi.json").Body, "paths.@values.#.@values.#.operationId|@flatten").Array() {
		described = append(described, id.String())
	}
	require.Contains(t, described, "createAgent")

	for _, topic := range tab.Texts("nav[aria-label=Topics] a")[1:] {
		operations := tab.Follow(topic).Find(".operations details")
		assert.Positive(t, operations.Length(), topic)
		for _, operation := range operations.EachIter() {
			shown = append(shown, operation.AttrOr("id", ""))
		}
	}
	assert.ElementsMatch(t, described, shown)

	assert.Subset(t, tab.Follow("Agents").Texts("#createAgent .fields > div"), []string{
		"configurationIdstring · required", "plugins.*.enabledboolean · required", "data.harnessAuthobject or null",
	})
	assert.Equal(t, http.StatusNotFound, tab.Open("/account/api?topic=tides").Status)
	assert.NotContains(t, site.Browser(site.Admin).Open("/agents/new").HTML, "reference")
}
