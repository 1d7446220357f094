// Package apitest calls a running Berth over HTTP, for tests.
package apitest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/web/wire"
)

// Object is a JSON object to send.
type Object = map[string]any

// Client sends requests beneath one URL, and follows no redirect.
type Client struct {
	tb     testing.TB
	url    string
	header http.Header
}

// New returns a Client with no credentials.
func New(tb testing.TB, url string) Client { return Client{tb: tb, url: url, header: http.Header{}} }

// With returns a Client that also sends a header.
func (c Client) With(name, value string) Client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

// WithKey returns a Client that sends an API key.
func (c Client) WithKey(key string) Client { return c.With("x-api-key", key) }

// WithCookie returns a Client that sends a cookie.
func (c Client) WithCookie(cookie *http.Cookie) Client {
	return c.With("Cookie", cookie.Name+"="+cookie.Value)
}

// Get sends a GET.
func (c Client) Get(path string) Reply { return c.Do(http.MethodGet, path, nil) }

// Post sends a POST.
func (c Client) Post(path string, body any) Reply { return c.Do(http.MethodPost, path, body) }

// Patch sends a PATCH.
func (c Client) Patch(path string, body any) Reply { return c.Do(http.MethodPatch, path, body) }

// Delete sends a DELETE.
func (c Client) Delete(path string) Reply { return c.Do(http.MethodDelete, path, nil) }

// Do is [Client.Open] that reads the whole reply.
func (c Client) Do(method, path string, body any) Reply {
	c.tb.Helper()
	response := c.Open(method, path, body)
	defer response.Body.Close()
	return Read(c.tb, response)
}

// Open sends a request and leaves the reply unread. A body of [url.Values] goes
// as a form, a string or a reader as it is, and anything else as JSON.
func (c Client) Open(method, path string, body any) *http.Response {
	c.tb.Helper()
	content, contentType := c.encode(body)
	request, err := http.NewRequestWithContext(c.tb.Context(), method, c.url+path, content)
	require.NoError(c.tb, err)
	request.Header, request.Host, request.Close = c.header.Clone(), c.header.Get("Host"), true
	if _, chosen := c.header["Content-Type"]; !chosen && body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(c.tb, err)
	return response
}

func (c Client) encode(body any) (content io.Reader, contentType string) {
	switch body := body.(type) {
	case nil:
		return nil, ""
	case url.Values:
		return strings.NewReader(body.Encode()), "application/x-www-form-urlencoded"
	case string:
		return strings.NewReader(body), "application/json"
	case io.Reader:
		return body, "application/json"
	}
	text, err := json.Marshal(body)
	require.NoError(c.tb, err)
	return c.encode(string(text))
}

// Reply is a response that has been read.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	tb testing.TB
}

// Read reads a response to its end.
func Read(tb testing.TB, response *http.Response) Reply {
	tb.Helper()
	body, err := io.ReadAll(response.Body)
	require.NoError(tb, err)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: string(body), tb: tb}
}

// Expect ends the test unless the reply has the given status.
func (r Reply) Expect(status int) Reply {
	r.tb.Helper()
	require.Equal(r.tb, status, r.Status, r.Body)
	return r
}

// Refused ends the test unless the reply is a failure with the given code, whose
// details are at exactly the given paths. It returns the message.
func (r Reply) Refused(code fault.Code, paths ...string) string {
	r.tb.Helper()
	var failure wire.Failure
	require.NoError(r.tb, json.Unmarshal([]byte(r.Expect(wire.Status(code)).Body), &failure), r.Body)
	require.Equal(r.tb, code, failure.Fault.Code, r.Body)
	var found []string
	for _, detail := range failure.Fault.Details {
		if detail.Path != "" {
			found = append(found, detail.Path)
		}
	}
	require.Equal(r.tb, paths, found, r.Body)
	return failure.Fault.Message
}

// Text returns the string at a path such as "data.0.id", or "" if there is none.
func (r Reply) Text(path string) string { return r.at(path).Text() }

// JSON returns the value at path with its key order and digits, or "".
func (r Reply) JSON(path string) string { return string(r.at(path).JSON()) }

// Each returns one string field of every item of a list.
func (r Reply) Each(field string) (values []string) {
	for _, item := range r.at("data").Children() {
		values = append(values, item.At(field).Text())
	}
	return values
}

func (r Reply) at(path string) *jsondoc.Value {
	r.tb.Helper()
	doc, err := jsondoc.Parse(r.Body)
	require.NoError(r.tb, err, r.Body)
	return doc.Root().At(strings.Split(path, ".")...)
}
