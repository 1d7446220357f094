package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"berth/internal/outbound"
)

const anthropicVersion = "2023-06-01"

// protocol is what Berth knows of an [API].
type protocol struct {
	name string
	// prefix stands between the base URL and every route.
	prefix string
	// route is where model calls go.
	route string
	// result is a field that every answer to a model call has.
	result string
}

var protocols = map[API]protocol{
	ChatCompletions: {name: "Chat Completions", route: "/chat/completions", result: "choices"},
	Responses:       {name: "Responses", route: "/responses", result: "output"},
	Messages:        {name: "Messages", prefix: "/v1", route: "/messages", result: "content"},
}

// call is a request to one route of a provider.
type call struct {
	client   *http.Client
	target   Target
	protocol protocol
	key      string
	url      *url.URL
}

// newCall uses a typed base URL as it stands, mistakes included, because that
// is how the Agent's runtime will use it.
func (c *Client) newCall(t Target, key string, reach outbound.Reach, route func(protocol) string) (call, error) {
	t = c.Resolve(t, c.addresses.Echo)
	t.API = cmp.Or(t.API, ChatCompletions)
	spoken, known := protocols[t.API]
	if !known {
		return call{}, fail(Unavailable, "The key and model were not checked, because Berth does not speak the API %q", t.API)
	}
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return call{}, fail(KeyRejected, "This key contains a line break or another control character. Copy it again")
	}
	base := strings.TrimSuffix(strings.TrimRight(t.BaseURL, "/"), spoken.prefix)
	address, err := url.Parse(base + spoken.prefix + route(spoken))
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return call{}, fail(AddressWrong, "The provider's address is not an HTTP or HTTPS URL. %s", likelyFix(t))
	}
	client := c.trusted
	if t.Kind.hasTypedAddress() {
		client = c.guard.Client(reach)
	}
	return call{client: client, target: t, protocol: spoken, key: key, url: address}, nil
}

// send makes the request, with body as JSON unless it is nil, and reads up to
// limit bytes of whatever comes back.
func (c call) send(ctx context.Context, method string, body map[string]any, limit int64) (reply, error) {
	var encoded bytes.Buffer
	header := http.Header{"Accept": {"application/json"}, "User-Agent": {"Berth"}}
	if body != nil {
		header.Set("Content-Type", "application/json")
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return reply{}, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url.String(), &encoded)
	if err != nil {
		return reply{}, c.unanswered(ctx, err)
	}
	request.Header = header
	c.authorize(header)

	response, err := c.client.Do(request)
	if err != nil {
		return reply{}, c.unanswered(ctx, err)
	}
	defer response.Body.Close()
	answer, err := readReply(response, limit)
	if err != nil {
		return reply{}, c.unanswered(ctx, err)
	}
	return answer, nil
}

func (c call) authorize(header http.Header) {
	name, value := "Authorization", "Bearer "+c.key
	if c.target.API == Messages {
		header.Set("Anthropic-Version", anthropicVersion)
		name, value = "X-Api-Key", c.key
	}
	if c.key != "" {
		header.Set(name, value)
	}
}

// unanswered explains a call that got no whole reply.
func (c call) unanswered(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return context.Canceled
	}
	switch failure := outbound.Explain("the provider at "+c.url.Host, cmp.Or(ctx.Err(), err)); failure.Cause {
	case outbound.Refused:
		return fail(AddressRefused, "%s", failure.Message).because(outbound.ErrRefused)
	case outbound.NotHTTPS:
		return fail(AddressWrong, "%s", failure.Message)
	default:
		// A runtime may trust a certificate that Berth does not.
		return fail(Unavailable, "%s", failure.Message)
	}
}

// shownURL leaves out the parts of a URL that may hold a credential.
func (c call) shownURL() string {
	return c.url.Scheme + "://" + c.url.Host + c.url.EscapedPath()
}
