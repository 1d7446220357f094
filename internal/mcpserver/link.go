package mcpserver

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"berth/internal/fault"
	"berth/internal/outbound"
)

const (
	maxReply     = 8 << 20
	maxRedirects = 3
)

// link carries the requests of one conversation with a server. It remembers how
// the last went, because the SDK's errors do not say, and may quote the server.
type link struct {
	guarded http.RoundTripper
	token   string
	// ended also cuts off the requests that the SDK sends without a deadline.
	ended context.Context //nolint:containedctx // a link lasts for one call
	last  atomic.Pointer[outcome]
}

// outcome is a reply's status, or why there was no reply.
type outcome struct {
	status int
	err    error
}

func (l *link) client() *http.Client {
	return &http.Client{Transport: l, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// Many servers redirect to add a slash. The token follows nowhere else.
		first := via[0].URL
		if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || next.Method != via[0].Method || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(l.ended)
	if l.token != "" {
		request.Header.Set("Authorization", "Bearer "+l.token)
	}
	reply, err := l.guarded.RoundTrip(request)
	result := outcome{err: err}
	if err == nil {
		result.status, reply.Body = reply.StatusCode, http.MaxBytesReader(nil, reply.Body, maxReply)
	}
	// A DELETE only ends the session, whatever came of it.
	if request.Method == http.MethodPost {
		l.last.Store(&result)
	}
	return reply, err
}

// explain turns a failed conversation into a fault that has none of the server's words.
func (l *link) explain(err error) error {
	last := l.last.Load()
	switch {
	case errors.Is(err, errTooManyTools):
		return err
	case l.ended.Err() != nil:
		return fault.New(fault.DependencyUnavailable, "The server did not list its tools within %.0f seconds. Try again later", listTimeout.Seconds())
	case last == nil:
		return err
	case last.err != nil:
		return outbound.Explain("the server", last.err).At(URLPath)
	}
	switch status := last.status; {
	case status == http.StatusUnauthorized && l.token == "":
		return fault.Invalid(SecretPath, "The server needs a token. Give it a Secret that holds one")
	case status == http.StatusUnauthorized, status == http.StatusForbidden && l.token != "":
		return fault.Invalid(SecretPath, "The server rejected the token. Replace the Secret's value, or choose another")
	case status == http.StatusTooManyRequests:
		return fault.New(fault.RateLimited, "The server is limiting requests. Try again in a minute")
	case status >= http.StatusInternalServerError:
		return fault.New(fault.DependencyUnavailable, "The server is having trouble (HTTP %d). Try again later", status)
	case status >= http.StatusBadRequest:
		return fault.Invalid(URLPath, "The server refused the request (HTTP %d). Check that the URL is its streamable HTTP endpoint, which often ends in /mcp", status)
	case status >= http.StatusMultipleChoices:
		return fault.Invalid(URLPath, "The URL redirects to another place, where Berth does not follow. Enter the server's own address")
	}
	return fault.Invalid(URLPath, "The answer was not an MCP server's list of tools, or was over %d MiB. Check the URL, which often ends in /mcp", maxReply>>20)
}
