package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/db"
	"berth/internal/fault"
	"berth/web/webtest"
)

func TestEveryReplyIsInTheEnvelope(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	for path, want := range map[string]string{
		s.ns + "/agents":          `"data": []`,
		s.ns + "/nothing":         `"error": {"code": "NOT_FOUND", "message": "There is nothing at this address", "details": []}`,
		s.ns + "/agents/agt_gone": `"error": {"code": "NOT_FOUND", "message": "There is no such Agent. It may have been deleted", "details": []}`,
		s.ns + "/configurations?unused=maybe": `"error": {"code": "INVALID_REQUEST", "message": "Set the parameter “unused” to true or false",
			"details": [{"path": "/unused", "code": "INVALID_REQUEST", "message": "Set the parameter “unused” to true or false"}]}`,
	} {
		reply := s.With("Accept", "text/html").Get(path)
		assert.Equal(t, "application/json", reply.Header.Get("Content-Type"))
		assert.JSONEq(t, fmt.Sprintf(`{%s, "meta": {"requestId": %q}}`, want, reply.Header.Get("X-Request-Id")), reply.Body)
	}
}

func TestBerthsOwnErrorIsLoggedOnceAndNeverShown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.FailWrites("INSERT ON namespaces")

	reply := s.Post("/namespaces", object{"name": "Support"})

	assert.Contains(t, reply.Refused(fault.Internal), "request ID")
	assert.NotContains(t, reply.Body, "injected fault")
	assert.Equal(t, 1, strings.Count(s.Logs.String(), "injected fault"))
	assert.Regexp(t, "injected fault.*"+reply.Text("meta.requestId"), s.Logs.String())
}

func TestAFullDiskIsAnOutageAndNoDefect(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.FillDiskAt("INSERT ON namespaces")

	reply := s.Post("/namespaces", object{"name": "Support"})

	assert.Contains(t, reply.Refused(fault.DependencyUnavailable), "disk is full")
	assert.Regexp(t, "database or disk is full.*"+reply.Text("meta.requestId"), s.Logs.String())
}

func TestListsArePagedByCursor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var names []string
	for i := range db.DefaultLimit + 1 {
		names = append(names, s.Secret(fmt.Sprintf("Key %02d", i), "value").Name)
	}

	first := s.Get(s.ns + "/secrets")
	last := s.Get(s.ns + "/secrets?cursor=" + first.Text("meta.nextCursor"))

	assert.Equal(t, names[:db.DefaultLimit], first.Each("name"))
	assert.Equal(t, names[db.DefaultLimit:], last.Each("name"))
	assert.Empty(t, last.JSON("meta.nextCursor"))
	assert.Equal(t, names[:2], s.Get(s.ns+"/secrets?limit=2").Each("name"))
	assert.Equal(t, names, s.Get(fmt.Sprint(s.ns, "/secrets?limit=", db.MaxLimit)).Each("name"))
}

func TestAPageOutOfRangeIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	for _, limit := range []string{"0", "-1", "501", "1.5", "ten"} {
		assert.Equal(t, "Set the parameter “limit” to a whole number from 1 to 500", s.Get("/namespaces?limit="+limit).Refused(fault.InvalidRequest, "/limit"))
	}
	s.Get("/namespaces?cursor=*").Refused(fault.InvalidRequest, "/cursor")
}

func TestAPathInThePublicURLPrefixesEverything(t *testing.T) {
	t.Parallel()
	s := newSiteWith(t, webtest.Options{Prefix: "/tools/agents"})

	s.Post("/namespaces", object{"name": "Support"}).Expect(http.StatusCreated)
	assert.Equal(t, "/tools/agents", s.anonymous.Get("/openapi.json").Text("servers.0.url"))
	for _, route := range s.Server.Routes() {
		assert.Regexp(t, "^/tools/agents(/|$)", route.Path)
	}
}
