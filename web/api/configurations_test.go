package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/fault"
)

// bigValues have keys out of order, and numbers that a float would change.
const bigValues = `{"skills":{"entries":{"notes":{"config":{"z":9007199254740993,"m":"1190000000000000123","a":1.10}}}},` +
	`"agents":{"defaults":{"model":"openai/gpt-5.4"}}}`

func TestValuesKeepTheirOrderAndDigitsAllTheWayToTheRuntime(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	created := s.Post(s.ns+"/configurations", configurationOf(bigValues)).Expect(http.StatusCreated)
	id := s.Agent("Triage").ID
	s.Patch(s.agentPath(id), object{"configurationId": created.Text("data.id")}).Expect(http.StatusOK)
	s.deploy(id)

	for _, values := range []string{
		created.JSON("data.values"),
		s.Get(s.ns + "/configurations/" + created.Text("data.id")).JSON("data.values"),
		s.Get(s.agentPath(id) + "/revisions").JSON("data.0.values"),
		string(s.Runtime.Launches()[0].Values),
	} {
		assert.Equal(t, bigValues, values) //nolint:testifylint // JSONEq would ignore order and round numbers.
	}
}

func TestTheSecondOfTwoEditsIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	token := s.Secret("Token", "a")
	path := s.ns + "/configurations/" + s.Configuration(apptest.Values(), map[string]string{"TOKEN": token.ID}).ID
	edit := object{"expectedGeneration": 1, "values": object{}}

	edited := s.Patch(path, edit).Expect(http.StatusOK)
	assert.Equal(t, "2", edited.JSON("data.generation"))
	assert.Equal(t, token.ID, edited.Text("data.secretBindings.TOKEN.source.id"))

	s.Patch(path, edit).Refused(fault.ResourceConflict, "/expectedGeneration")
	s.Patch(path, `{"values":{}}`).Refused(fault.InvalidRequest, "/expectedGeneration")
	s.Patch(path, `{"expectedGeneration":2.5}`).Refused(fault.InvalidRequest, "/expectedGeneration")
	assert.Equal(t, "{}", s.Patch(path, `{"expectedGeneration":2,"secretBindings":{}}`).JSON("data.secretBindings"))
}

func TestEditingAConfigurationNeedsTheKeyOfItsAgents(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	member := s.as(access.Member)
	id := member.Post(s.ns+"/configurations", configurationOf("{}")).Expect(http.StatusCreated).Text("data.id")
	key := apptest.KeyFrom(s.Namespace, s.Secret("Key", "a").ID)
	s.Post(s.ns+"/agents", object{"name": "Triage", "configurationId": id, "harnessAuth": key}).Expect(http.StatusCreated)

	reply := member.Patch(s.ns+"/configurations/"+id, object{"expectedGeneration": 1, "values": apptest.Values()})

	assert.Contains(t, reply.Refused(fault.Forbidden, "/harnessAuth/source"), "“operate”")
	assert.Equal(t, "{}", s.Get(s.ns+"/configurations/"+id).JSON("data.values"))
}

func TestOnlyAnUnusedConfigurationCanBeDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	used, unused := s.Agent("Triage").ConfigurationID, s.Configuration(apptest.Values(), nil).ID
	path := s.ns + "/configurations"

	assert.ElementsMatch(t, []string{used, unused}, s.Get(path).Each("id"))
	assert.Equal(t, []string{unused}, s.Get(path+"?unused=true").Each("id"))
	s.Delete(path + "/" + used).Refused(fault.ResourceConflict)
	s.Delete(path + "/" + unused).Expect(http.StatusNoContent)
	s.Get(path + "/" + unused).Refused(fault.NotFound)
}

func TestValuesPastALimitAreRefusedByPath(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const key = "sk-live-8d31c7aa90"

	for name, c := range map[string]struct{ values, path, message string }{
		"not an object": {`[]`, "/values", "object"},
		"too large":     {`{"a":"` + strings.Repeat("a", configuration.SizeLimit) + `"}`, "/values", "1 MiB"},
		"too deep":      {strings.Repeat(`{"a":`, 25) + "1" + strings.Repeat("}", 25), "/values" + strings.Repeat("/a", 24), "24"},
		"not finite":    {`{"a":1e999}`, "/values/a", "finite"},
		"a key twice":   {`{"a":{"b":1,"b":2}}`, "/values/a/b", "more than once"},
		"a credential":  {`{"models":{"providers":{"openai":{"apiKey":"` + key + `"}}}}`, "/values/models/providers/openai/apiKey", "Secret"},
	} {
		reply := s.Post(s.ns+"/configurations", configurationOf(c.values))
		assert.Contains(t, reply.Refused(fault.InvalidRequest, c.path), c.message, name)
		assert.NotContains(t, reply.Body, key)
	}

	reserved := configuration.BindSecrets(s.Namespace, map[string]string{"ld_preload": s.Secret("Token", "a").ID})
	s.Post(s.ns+"/configurations", object{"kind": "agent", "values": object{}, "secretBindings": reserved}).
		Refused(fault.InvalidRequest, "/secretBindings/ld_preload")
	assert.Zero(t, s.Count("configurations"))
}
