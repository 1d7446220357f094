package api_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/fault"
	"berth/web/api/apitest"
	"berth/web/wire"
)

func TestABadBodyIsRefusedAtItsFieldAndNeverRepeated(t *testing.T) {
	t.Parallel()
	const key = "sk-live-8d31c7"
	s := newSite(t)

	for name, c := range map[string]struct {
		path, body, message string
		at                  []string
	}{
		"no body":              {"/secrets", "", "Send a JSON object", nil},
		"null":                 {"/secrets", "null", "The body must be a JSON object", nil},
		"an array":             {"/secrets", `["KEY"]`, "The body must be a JSON object", nil},
		"a bare key":           {"/secrets", "{\n  \"né\": \"a\", value: \"KEY\"}", "line 2, column 14", nil},
		"cut short":            {"/secrets", `{"name":"a","value":"KEY`, "stops being JSON", nil},
		"two objects":          {"/secrets", `{"name":"a","value":"KEY"} {}`, "stops being JSON", nil},
		"half a surrogate":     {"/secrets", `{"name":"a","value":"KEY\ud83e"}`, "stops being JSON", nil},
		"Latin-1":              {"/secrets", "{\"name\":\"caf\xe9\",\"value\":\"KEY\"}", "UTF-8", nil},
		"a key twice":          {"/secrets", `{"name":"a","value":"KEY","value":"KEY"}`, "more than once", []string{"/value"}},
		"an unknown field":     {"/secrets", `{"name":"a","value":"KEY","a/b":"KEY"}`, "use one of: name, value", []string{"/a~1b"}},
		"another case":         {"/secrets", `{"name":"a","Value":"KEY"}`, "unknown", []string{"/Value", "/value"}},
		"a missing field":      {"/secrets", `{"value":"KEY"}`, "Add “name”, as a string", []string{"/name"}},
		"two wrong types":      {"/secrets", `{"name":7,"value":["KEY"]}`, "“name” must be a string", []string{"/name", "/value"}},
		"an internal field":    {"/agents/validate", `{"configuration":{"kind":"agent","values":{}},"Replaces":"KEY"}`, "unknown", []string{"/Replaces"}},
		"a nested field":       {"/agents", `{"name":"a","configurationId":"c","harnessAuth":{"method":"api_key","key":"KEY"}}`, "unknown", []string{"/harnessAuth/key"}},
		"a key as a binding":   {"/configurations", `{"kind":"agent","values":{},"secretBindings":{"TOKEN":"KEY"}}`, "must be a JSON object", []string{"/secretBindings/TOKEN"}},
		"a null file":          {"/agents", `{"name":"a","configurationId":"KEY","initialWorkspaceFiles":{"SOUL.md":null}}`, "must be a string", []string{"/initialWorkspaceFiles/SOUL.md"}},
		"a route without body": {"/agents/agt_any/deploy", `{"revision":"KEY"}`, "no body", []string{"/revision"}},
	} {
		reply := s.Post(s.ns+c.path, strings.ReplaceAll(c.body, "KEY", key))
		assert.Contains(t, reply.Refused(fault.InvalidRequest, c.at...), c.message, name)
		assert.NotContains(t, reply.Body, key, name)
	}
	assert.NotContains(t, s.Logs.String(), key)
	assert.Zero(t, s.Count("secrets"))
}

func TestABodySavedOnWindowsIsRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	reply := s.With("Content-Type", "Application/JSON; charset=UTF-8").Post("/namespaces", "\uFEFF{\r\n\t\"name\": \"Café\"\r\n}\r\n")

	assert.Equal(t, "Café", reply.Expect(http.StatusCreated).Text("data.name"))
}

func TestOnlyJSONInUTF8IsAccepted(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	for _, contentType := range []string{"", "text/plain", "application/x-www-form-urlencoded", "application/json; charset=iso-8859-1"} {
		reply := s.With("Content-Type", contentType).Post("/namespaces", `{"name":"Support"}`)
		assert.Contains(t, reply.Refused(fault.UnsupportedMediaType), "Content-Type: application/json")
	}
}

func TestABodyMayFillTheLimitAndNoMore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	full := `{"name":"Support"}`
	full += strings.Repeat(" ", wire.MaxBody-len(full))

	s.Post("/namespaces", full).Expect(http.StatusCreated)
	ofUnknownLength := io.MultiReader(strings.NewReader(full + " "))
	assert.Contains(t, s.Post("/namespaces", ofUnknownLength).Refused(fault.PayloadTooLarge), "8 MiB")
}

func TestABodyThatWouldBeHugeOnceDecodedIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	post := func(value string) apitest.Reply {
		return s.Post(s.ns+"/configurations", `{"kind":"agent","values":{"a":`+value+`}}`)
	}

	assert.Contains(t, post("["+strings.Repeat("0,", 450_000)+"0]").Refused(fault.PayloadTooLarge), "450000 keys and values or fewer")
	assert.Contains(t, post(strings.Repeat("[", 100_000)).Refused(fault.InvalidRequest), "128 levels deep or fewer")
}

func TestARefusalListsABoundedNumberOfFields(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	body := object{"name": "Support"}
	for i := range 1000 {
		body[fmt.Sprint("field", i)] = i
	}

	reply := s.Post("/namespaces", body).Expect(http.StatusBadRequest)

	assert.Equal(t, 20, strings.Count(reply.Body, `"path"`))
}
