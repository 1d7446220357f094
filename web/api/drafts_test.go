package api_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/fault"
)

func TestADraftsPartsAreStagedTogetherAndGoWithIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	builder, drafts := s.as(access.Builder), s.ns+"/drafts"
	made := func() []int {
		return []int{s.Count("secrets"), s.Count("credential_sources"), s.Count("configurations"), s.Count("drafts")}
	}
	parts := object{"name": "Wren", "source": object{"type": "openai"}, "configuration": json.RawMessage(configurationOf(`{"a":"${UNBOUND}"}`))}

	builder.Post(drafts, parts).Refused(fault.InvalidRequest, "/source/secretId")
	parts["value"] = apptest.Key
	builder.Post(drafts, parts).Refused(fault.InvalidRequest, "/configuration/values/a")
	assert.Equal(t, []int{0, 0, 0, 0}, made())

	parts["configuration"] = json.RawMessage(configurationOf(bigValues))
	staged := builder.Post(drafts, parts).Expect(http.StatusCreated)
	source := builder.Get(s.ns + "/credential-sources/" + staged.Text("data.sourceId"))
	assert.Equal(t, staged.Text("data.secret.id"), source.Text("data.secrets.api_key.id"))
	assert.Equal(t, []int{1, 1, 1, 1}, made())

	builder.Delete(drafts + "/" + staged.Text("data.id")).Expect(http.StatusNoContent)
	assert.Equal(t, []int{0, 0, 0, 0}, made())
}
