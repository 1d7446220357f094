package provider

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"berth/internal/outbound"
	"berth/internal/provider/echo"
)

// The addresses of the hosted providers, unless the Installation has others.
const (
	DefaultOpenAIURL    = "https://api.openai.com/v1"
	DefaultAnthropicURL = "https://api.anthropic.com"
)

// Addresses are the Installation's settings for the providers whose address
// nobody types. They are trusted, so calls to them pass by the guard and
// honor the proxy variables.
type Addresses struct {
	// OpenAI and Anthropic take any form that [NormalizeBaseURL] accepts.
	OpenAI    string
	Anthropic string
	// Echo is where Berth reaches itself, with or without [echo.Path].
	Echo string
}

// Client makes Berth's own calls to providers. It is safe for concurrent use.
type Client struct {
	guard     *outbound.Guard
	trusted   *http.Client
	addresses Addresses
}

// NewClient returns a client that calls Compatible endpoints through guard.
func NewClient(guard *outbound.Guard, addresses Addresses) *Client {
	return &Client{
		guard: guard,
		trusted: &http.Client{
			// Following a redirect would hand the key to whoever it names.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		addresses: Addresses{
			OpenAI:    normalizeSetting(cmp.Or(addresses.OpenAI, DefaultOpenAIURL), Responses),
			Anthropic: normalizeSetting(cmp.Or(addresses.Anthropic, DefaultAnthropicURL), Messages),
			Echo:      strings.TrimSuffix(strings.TrimRight(addresses.Echo, "/"), echo.Path),
		},
	}
}

// normalizeSetting keeps an address that it cannot read. Falling back to the
// default would send keys past the proxy that the operator asked for.
func normalizeSetting(address string, api API) string {
	if normalized, err := NormalizeBaseURL(address, api); err == nil {
		return normalized
	}
	return address
}

// Resolve fills in BaseURL and API as a runtime's configuration needs them.
// berthURL is where that runtime reaches Berth. A Compatible target already
// has both and is returned as it is.
func (c *Client) Resolve(t Target, berthURL string) Target {
	switch t.Kind {
	case OpenAI:
		t.BaseURL, t.API = c.addresses.OpenAI, Responses
	case Anthropic:
		t.BaseURL, t.API = c.addresses.Anthropic, Messages
	case Echo:
		t.BaseURL, t.API = strings.TrimRight(berthURL, "/")+echo.Path, cmp.Or(t.API, ChatCompletions)
	case Compatible:
	}
	return t
}

// Permit refuses, without connecting, a target whose typed address is out of
// reach. Its errors are those of [outbound.Guard.Check].
func (c *Client) Permit(ctx context.Context, t Target, reach outbound.Reach) error {
	if !t.Kind.hasTypedAddress() {
		return nil
	}
	return c.guard.Check(ctx, t.BaseURL, reach)
}

// hasTypedAddress is true of any kind but the three known to be safe, so that
// a target with no kind is guarded too.
func (k Kind) hasTypedAddress() bool { return k != OpenAI && k != Anthropic && k != Echo }
