package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/fault"
)

func TestTheTrailIsFilteredAndPagedOverTheAPI(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	made := s.Post(s.ns+"/secrets", object{"name": "First", "value": "sk-never-shown"}).Expect(http.StatusCreated)
	s.Agent("Triage")
	s.as(access.Viewer).Delete(s.ns + "/secrets/" + made.Text("data.id")).Refused(fault.Forbidden)
	events := s.ns + "/audit-events"

	for query, names := range map[string][]string{
		"targetKind=agent":                 {"Triage"},
		"action=delete":                    {"First"},
		"outcome=refused":                  {"First"},
		"actor=viewer":                     {"First"},
		"q=" + made.Text("meta.requestId"): {"First"},
		"from=2999-01-01":                  nil,
		"to=2020-01-01":                    nil,
	} {
		assert.Equal(t, names, s.Get(events+"?"+query).Expect(http.StatusOK).Each("targetName"), query)
	}
	first := s.Get(events + "?action=create&targetKind=secret&limit=1")
	assert.Equal(t, []string{"Key of Triage"}, first.Each("targetName"))
	assert.Equal(t, []string{"First"}, s.Get(events+"?action=create&targetKind=secret&cursor="+first.Text("meta.nextCursor")).Each("targetName"))
	s.Get(events+"?from=yesterday").Refused(fault.InvalidRequest, "/from")

	whole := s.Get("/audit-events").Expect(http.StatusOK)
	assert.Contains(t, whole.Each("targetKind"), "api_key")
	assert.NotContains(t, s.Get(events).Each("targetKind"), "api_key")
	assert.NotContains(t, whole.Body, "sk-never-shown")
}
