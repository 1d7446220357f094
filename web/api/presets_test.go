package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/fault"
)

func TestATemplateComesBackAsItWasSent(t *testing.T) {
	t.Parallel()
	const template = `{"variables":{"z":{"type":"number","default":9007199254740993},"a":{"type":"string","description":"Any","default":""}},` +
		`"agent":{"name":"{{ vars.a }}"},"configuration":{"values":` + bigValues + `}}`
	s := newSite(t)
	once, body := s.With("Idempotency-Key", "once"), `{"name":"Triage","template":`+template+`}`

	created := once.Post(s.ns+"/presets", body).Expect(http.StatusCreated)
	path := s.ns + "/presets/" + created.Text("data.id")

	for _, got := range []string{
		created.JSON("data.template"),
		once.Post(s.ns+"/presets", body).Expect(http.StatusCreated).JSON("data.template"),
		s.Patch(path, object{"expectedGeneration": 1, "description": "Sorts issues", "template": nil}).JSON("data.template"),
		s.Get(s.ns + "/presets?q=TRIAG").JSON("data.0.template"),
	} {
		assert.Equal(t, template, got) //nolint:testifylint // The order of keys must survive too.
	}
	assert.Equal(t, `"object"`, s.Get("/openapi.json").JSON("components.schemas.PresetTemplate.properties.variables.type"))
}

func TestAPresetRefusesAStaleEditATakenNameAndABadTemplate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.ns + "/presets/" + s.Preset("Triage", "{}").ID
	s.Patch(path, object{"expectedGeneration": 1, "name": "First"}).Expect(http.StatusOK)

	s.Patch(path, object{"expectedGeneration": 1, "name": "Second"}).Refused(fault.ResourceConflict, "/expectedGeneration")
	s.Patch(path, object{"expectedGeneration": 2, "name": "standard CODEX"}).Refused(fault.ResourceConflict, "/name")
	s.Post(s.ns+"/presets", object{"name": "first", "template": object{}}).Refused(fault.ResourceConflict, "/name")
	s.Patch(path, `{"expectedGeneration":2,"template":{"agent":{"name":"{{ vars.who }}"}}}`).Refused(fault.InvalidRequest, "/template/agent/name")

	assert.Equal(t, "First", s.Get(path).Text("data.name"))
}
