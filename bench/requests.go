package main

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"berth/internal/creation"
	"berth/internal/draft"
	"berth/templates/create"
)

func (p person) get(path, headers string) []byte {
	return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\n%s\r\n", path, p.cookie, headers)
}

// post is a request that htmx makes.
func (p person) post(path string, form url.Values) []byte {
	body := form.Encode()
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\nHX-Request: true\r\nHX-Request-Type: partial\r\n"+
		"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n%s", path, p.cookie, len(body), body)
}

// newDraft is the address of a Create Agent form that nobody has used.
func (f fleet) newDraft() string {
	return "/console/agents/new?draft=" + creation.NewDraftID() + "&namespace=" + f.namespaceID
}

// keystroke is the administrator's post after the nth change of the Agent's name.
func (s *server) keystroke(n int) []byte {
	form := untouchedForm()
	form.Set(string(draft.FieldKey), "sk-never-used")
	form.Set(string(draft.FieldName), "Typed "+strconv.Itoa(n))
	return s.admin.post(s.paths[partialReply], form)
}

// untouchedForm is the whole form, as a browser sends it.
func untouchedForm() url.Values {
	form, seen, shown := url.Values{}, []string{}, draft.New()
	fields := []draft.Field{
		draft.FieldProvider, draft.FieldBaseURL, draft.FieldHarness, draft.FieldMethod, draft.FieldKeySource, draft.FieldKeepKey,
		draft.FieldModel, draft.FieldFallbacks, draft.FieldJSON,
	}
	for _, field := range append(fields, draft.FileFields()...) {
		form.Set(string(field), shown.Value(field))
		seen = append(seen, create.Fingerprint(field, shown.Value(field)))
	}
	form.Set(create.SeenInput, strings.Join(seen, " "))
	return form
}
