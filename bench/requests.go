package main

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"berth/internal/creation"
	"berth/internal/draft"
	"berth/internal/provider"
	"berth/templates/create"
)

func (p person) get(path, headers string) []byte {
	return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\n%s\r\n", path, p.cookie, headers)
}

// post is a request that htmx makes.
func (p person) post(path string, form url.Values) []byte { return p.postText(path, form.Encode()) }

func (p person) postText(path, body string) []byte {
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\nHX-Request: true\r\nHX-Request-Type: partial\r\n"+
		"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n%s", path, p.cookie, len(body), body)
}

// upload posts a form with one file.
func (p person) upload(path, input, name string, content []byte) []byte {
	body := fmt.Sprintf("--boundary\r\nContent-Disposition: form-data; name=%q; filename=%q\r\n\r\n%s\r\n--boundary--\r\n", input, name, content)
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\n"+
		"Content-Type: multipart/form-data; boundary=boundary\r\nContent-Length: %d\r\n\r\n%s", path, p.cookie, len(body), body)
}

// apiRequest is the administrator's, beneath the fleet's Namespace.
func (f fleet) apiRequest(method, path string, body []byte) []byte {
	return fmt.Appendf(nil, "%s /namespaces/%s%s HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		method, f.namespaceID, path, f.admin.cookie, len(body), body)
}

// page is the address of a page of the console, in the fleet's Namespace. path may have a query.
func (f fleet) page(path string) string {
	path, query, _ := strings.Cut(path, "?")
	return strings.TrimSuffix("/console"+path+"?namespace="+f.namespaceID+"&"+query, "&")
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

// filledForm is ready to be submitted.
func (f fleet) filledForm(name string) url.Values {
	form := untouchedForm()
	form.Set(string(draft.FieldName), name)
	form.Set(string(draft.FieldKeySource), string(draft.SecretKey))
	form.Set(string(draft.FieldSecret), f.sharedSecretID)
	form.Set(string(draft.FieldModel), provider.OpenAI.Models()[0].ID)
	return form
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
