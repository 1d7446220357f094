// Package client calls Berth's API from another process. It knows the envelope,
// paging and how a name becomes an ID; the shapes are the server's own types.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"berth/internal/db"
	"berth/internal/fault"
)

// Client is a server and the key to it.
type Client struct {
	url  string
	key  string
	http *http.Client
}

// New takes Berth's public URL, or that of its console.
func New(publicURL, key string) (*Client, error) {
	address, err := url.Parse(strings.TrimSpace(publicURL))
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" || address.User != nil {
		return nil, fault.New(fault.InvalidRequest, "BERTH_URL must be an http or https address with no password in it, such as https://berth.example.com")
	}
	key = strings.TrimSpace(key)
	switch {
	case key == "":
		return nil, fault.New(fault.Unauthenticated, "Set BERTH_API_KEY to an API key. Make one on your account page, or with “berth admin key”")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return nil, fault.New(fault.Unauthenticated, "BERTH_API_KEY holds a character that no key has. Copy the key again")
	}
	prefix := strings.TrimSuffix(strings.TrimRight(address.EscapedPath(), "/"), "/console")
	return &Client{
		url: address.Scheme + "://" + address.Host + prefix,
		key: key,
		// A redirect would take the key along to wherever it leads.
		http: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// URL is the server's public URL, with no slash at its end.
func (c *Client) URL() string { return c.url }

// Upload is a body that is sent as it is, and not as JSON.
type Upload struct {
	ContentType string
	Content     io.Reader
}

// Get returns the data of a route.
func Get[Data any](ctx context.Context, c *Client, path string) (Data, error) {
	return Send[Data](ctx, c, http.MethodGet, path, nil)
}

// Post sends body, which may be nil, and returns the reply's data.
func Post[Data any](ctx context.Context, c *Client, path string, body any) (Data, error) {
	return Send[Data](ctx, c, http.MethodPost, path, body)
}

// Send makes one request. An error is a [*Refusal] if it came from Berth.
func Send[Data any](ctx context.Context, c *Client, method, path string, body any) (Data, error) {
	reply, err := exchange[Data](ctx, c, method, path, body)
	return reply.Data, err
}

// Do is [Send] for a reply whose data does not matter.
func (c *Client) Do(ctx context.Context, method, path string, body any) error {
	_, err := Send[json.RawMessage](ctx, c, method, path, body)
	return err
}

// List returns every page of a list. Query may be nil.
func List[Item any](ctx context.Context, c *Client, path string, query url.Values) ([]Item, error) {
	items := []Item{}
	for cursor := ""; ; {
		paging := url.Values{"limit": {strconv.Itoa(db.MaxLimit)}, "cursor": {cursor}}
		page, err := exchange[[]Item](ctx, c, http.MethodGet, WithQuery(path, query, paging), nil)
		if err != nil {
			return nil, err
		}
		items = append(items, page.Data...)
		if cursor = page.Meta.NextCursor; cursor == "" {
			return items, nil
		}
	}
}

// WithQuery adds to path the parameters that are not empty.
func WithQuery(path string, queries ...url.Values) string {
	all := url.Values{}
	for _, query := range queries {
		for name := range query {
			if value := query.Get(name); value != "" {
				all.Set(name, value)
			}
		}
	}
	return strings.TrimSuffix(path+"?"+all.Encode(), "?")
}

// envelope is the body of a success or of a failure.
type envelope[Data any] struct {
	Data  Data         `json:"data"`
	Fault *fault.Error `json:"error"`
	Meta  struct {
		RequestID  string `json:"requestId"`
		NextCursor string `json:"nextCursor"`
	} `json:"meta"`
}

// err is nil for a success.
func (e envelope[Data]) err() error {
	if e.Fault == nil {
		return nil
	}
	return &Refusal{Fault: e.Fault, RequestID: e.Meta.RequestID}
}

func exchange[Data any](ctx context.Context, c *Client, method, path string, body any) (envelope[Data], error) {
	response, err := c.open(ctx, method, path, "application/json", body)
	if err != nil {
		return envelope[Data]{}, err
	}
	defer response.Body.Close()
	return read[Data](ctx, c, response)
}

func read[Data any](ctx context.Context, c *Client, response *http.Response) (reply envelope[Data], err error) {
	if response.StatusCode == http.StatusNoContent {
		return reply, nil
	}
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, c.unreachable(ctx, err)
	}
	if err := json.Unmarshal(text, &reply); err != nil || reply.Meta.RequestID == "" {
		return reply, c.stranger(response)
	}
	return reply, reply.err()
}

func (c *Client) open(ctx context.Context, method, path, accept string, body any) (*http.Response, error) {
	upload, isUpload := body.(Upload)
	if body != nil && !isUpload {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return nil, err
		}
		upload = Upload{ContentType: "application/json", Content: &text}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, upload.Content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-Api-Key", c.key)
	request.Header.Set("Accept", accept)
	if body != nil {
		request.Header.Set("Content-Type", upload.ContentType)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	return response, nil
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return fault.New(fault.DependencyUnavailable, "Berth did not answer at %s (%v). Check that it is running, and check BERTH_URL", c.url, err).Because(errOutage)
}

// stranger explains a reply that is not Berth's, such as a proxy's.
func (c *Client) stranger(response *http.Response) error {
	if to := response.Header.Get("Location"); to != "" {
		return fault.New(fault.DependencyUnavailable, "%s redirects to %s. Set BERTH_URL to Berth's public URL", c.url, to)
	}
	unknown := fault.New(fault.DependencyUnavailable, "%s answered “%s”, but not as Berth does. Check BERTH_URL", c.url, response.Status)
	if response.StatusCode >= http.StatusBadGateway {
		return unknown.Because(errOutage)
	}
	return unknown
}
