package gitproxy

import (
	"context"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"berth/internal/fault"
	"berth/internal/outbound"
	"berth/internal/repository"
)

const (
	// discoveryTimeout is for a host's first word. Packs take as long as they take.
	discoveryTimeout = 30 * time.Second
	maxRedirects     = 3
	copyBuffer       = 64 << 10
)

// passedHeaders are all that the host sees of the Agent's request.
var passedHeaders = []string{"Accept", "Content-Encoding", "Content-Type", "Git-Protocol", "User-Agent"}

// forward sends a call to the repository's host and streams the reply back. It
// returns an error only if it has written nothing.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, up repository.Upstream, c call, body io.Reader) error {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex() // HTTP/2 always is.

	var reply *http.Response
	var err error
	if c.isDiscovery {
		patience := time.AfterFunc(discoveryTimeout, func() { cancel(context.DeadlineExceeded) })
		reply, err = p.discover(r.WithContext(ctx), up, c.service)
		patience.Stop()
	} else {
		base, _ := p.bases.LoadOrStore(up.URL, up.URL)
		reply, err = send(r.WithContext(ctx), up, base.(string)+"/"+string(c.service), body)
	}
	if err != nil {
		return unreached(err)
	}
	defer reply.Body.Close()
	if err := checkReply(reply, up, c); err != nil {
		return err
	}

	w.Header().Set("Content-Type", reply.Header.Get("Content-Type"))
	if _, err := io.CopyBuffer(flushing{w, control}, reply.Body, make([]byte, copyBuffer)); err != nil {
		panic(http.ErrAbortHandler) // A reply that ended cleanly would pass for a whole one.
	}
	return nil
}

// discover asks for a repository's refs, and notes where the host answered. Some
// hosts redirect to the spelling with ".git", and some know only one of the two.
func (p *Proxy) discover(r *http.Request, up repository.Upstream, asked service) (*http.Response, error) {
	query := "/" + advertisement + "?service=" + string(asked)
	reply, err := send(r, up, up.URL+query, nil)
	if err == nil && reply.StatusCode == http.StatusNotFound {
		reply.Body.Close()
		other, had := strings.CutSuffix(up.URL, ".git")
		if !had {
			other += ".git"
		}
		reply, err = send(r, up, other+query, nil)
	}
	if err != nil {
		return nil, err
	}
	if base, ok := strings.CutSuffix(reply.Request.URL.String(), query); ok && reply.StatusCode == http.StatusOK {
		p.bases.Store(up.URL, base)
	}
	return reply, nil
}

func send(r *http.Request, up repository.Upstream, address string, body io.Reader) (*http.Response, error) {
	out, err := http.NewRequestWithContext(r.Context(), r.Method, address, body)
	if err != nil {
		return nil, err
	}
	if body != nil {
		out.ContentLength = r.ContentLength
	}
	for _, name := range passedHeaders {
		if value := r.Header.Get(name); value != "" {
			out.Header.Set(name, value)
		}
	}
	if up.Token != "" {
		out.SetBasicAuth(up.Username, up.Token)
	}
	return (&http.Client{Transport: up.Transport, CheckRedirect: withinHost}).Do(out)
}

// withinHost keeps the token from following a redirect anywhere else.
func withinHost(next *http.Request, via []*http.Request) error {
	first := via[0]
	if first.Method != http.MethodGet || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// checkReply passes on none of the host's words about a failure, which could repeat the token.
func checkReply(reply *http.Response, up repository.Upstream, c call) error {
	wanted := "application/x-" + string(c.service) + "-result"
	if c.isDiscovery {
		wanted = "application/x-" + string(c.service) + "-advertisement"
	}
	kind, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	switch status := reply.StatusCode; {
	case status == http.StatusOK && kind == wanted:
		return nil
	case up.Token == "" && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		return fault.Invalid(repository.SecretPath, "The repository's host asks for a token. Give the repository a Secret that holds one, or check its URL")
	case status == http.StatusUnauthorized:
		return fault.Invalid(repository.SecretPath, "The repository's host rejected its token. Replace the Secret's value, or choose another")
	case status == http.StatusForbidden:
		return fault.Invalid(repository.SecretPath, "The repository's host does not let its token %s. Give the token that permission", c.service.verb())
	case status == http.StatusNotFound, status == http.StatusGone:
		return fault.Invalid(repository.URLPath, "The host has no such repository, or hides it from this token. Check the repository's URL")
	case status == http.StatusRequestEntityTooLarge:
		return fault.New(fault.PayloadTooLarge, "The repository's host refused a request this large. Push fewer commits at a time")
	case status == http.StatusTooManyRequests:
		return fault.New(fault.RateLimited, "The repository's host is limiting requests. Try again in a minute")
	case status >= http.StatusInternalServerError:
		return fault.New(fault.DependencyUnavailable, "The repository's host is having trouble (HTTP %d). Try again later", status)
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return fault.Invalid(repository.URLPath, "The repository's URL redirects to another host, where Berth does not follow. Enter its own address")
	}
	return fault.Invalid(repository.URLPath, "The repository's URL does not answer as git does (HTTP %d). Enter the address that you would clone", reply.StatusCode)
}

func unreached(err error) error {
	return outbound.Explain("the repository's host", err).At(repository.URLPath)
}

func (s service) verb() string {
	if s == receivePack {
		return "push"
	}
	return "fetch"
}

// flushing sends each piece as it comes, so that git shows progress and keeps waiting.
type flushing struct {
	to      io.Writer
	control *http.ResponseController
}

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.to.Write(p)
	if err != nil {
		return n, err
	}
	return n, f.control.Flush()
}
