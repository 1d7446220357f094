package provider

import (
	"net/http"

	"berth/internal/outbound"
)

// Transport carries another's requests to t, under the rules for Berth's own.
func (c *Client) Transport(t Target, reach outbound.Reach) http.RoundTripper {
	if t.Kind.hasTypedAddress() {
		return c.guard.Client(reach).Transport
	}
	return http.DefaultTransport
}
