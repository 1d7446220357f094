// Package outbound guards the connections that Berth makes to addresses that
// people type, such as a model endpoint or an MCP server.
//
// Berth can reach places that its users cannot: the host's loopback, the
// private network, the cloud's metadata service. The guard judges the address
// that a socket is about to connect to, so a name gains nothing by resolving
// to one place when it is checked and to another when it is used.
package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"berth/internal/fault"
)

const (
	connectTimeout = 10 * time.Second
	idleTimeout    = 30 * time.Second
	maxIdleConns   = 16
)

// Reach is how far the person who typed an address may send Berth.
type Reach int

const (
	// Public is a member's reach: the internet and the allowed hosts.
	Public Reach = iota
	// Private is an administrator's reach: loopback and private ranges too.
	Private
)

// Options describes the Installation to its guard.
type Options struct {
	// Self is Berth's listener. Its address may be a wildcard.
	Self netip.AddrPort
	// PublicURL is where people open Berth, if a proxy stands in front of it.
	PublicURL string
	// AllowedHosts are the loopback and private hosts that members may reach,
	// each a name or an IP address, with or without a port.
	AllowedHosts []string
	// RootCAs are the authorities to trust, or nil for the system's.
	RootCAs *x509.CertPool
}

// Guard decides which typed addresses Berth connects to. It is safe for
// concurrent use.
type Guard struct {
	policy policy
	// Each reach has a connection pool of its own, or a member could ride on
	// a connection that was opened for an administrator.
	public, private *http.Transport
}

// NewGuard returns the guard for an Installation.
func NewGuard(options Options) *Guard {
	g := &Guard{policy: newPolicy(options)}
	g.public = g.newTransport(Public, options.RootCAs)
	g.private = g.newTransport(Private, options.RootCAs)
	return g
}

// Client returns a client that connects only within reach, and fails with
// [ErrRefused] elsewhere. It hands redirects back instead of following them,
// and leaves the deadline to each request's context.
func (g *Guard) Client(reach Reach) *http.Client {
	transport := g.public
	if reach == Private {
		transport = g.private
	}
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Check tells, without connecting, whether [Guard.Client] would refuse rawURL
// now. A name that does not resolve passes, since it may work later.
func (g *Guard) Check(ctx context.Context, rawURL string, reach Reach) error {
	address, err := url.Parse(rawURL)
	if err != nil || address.Hostname() == "" || defaultPorts[address.Scheme] == "" {
		return fault.Invalid("", "Enter an address that starts with https:// or http://")
	}
	to := destinationOf(address)
	if err := g.policy.checkName(to); err != nil {
		return err
	}
	// As when dialing, one permitted address is enough. A machine on the local
	// network often has a link-local address beside its usual one.
	var refusal error
	for _, ip := range resolve(ctx, to.host) {
		if refusal = g.policy.checkAddress(to, ip, reach); refusal == nil {
			break
		}
	}
	return refusal
}

// newTransport ignores the proxy variables: behind a proxy the guard would see
// the proxy's address and never the destination's.
func (g *Guard) newTransport(reach Reach, roots *x509.CertPool) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, network, hostPort string) (net.Conn, error) {
			return g.dial(ctx, network, hostPort, reach)
		},
		TLSClientConfig:     &tls.Config{RootCAs: roots},
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     idleTimeout,
		MaxIdleConns:        maxIdleConns,
	}
}

func (g *Guard) dial(ctx context.Context, network, hostPort string, reach Reach) (net.Conn, error) {
	to := parseDestination(hostPort)
	if err := g.policy.checkName(to); err != nil {
		return nil, err
	}
	dialer := net.Dialer{
		Timeout: connectTimeout,
		// Control runs for each resolved address, before any packet is sent.
		Control: func(_, resolved string, _ syscall.RawConn) error {
			address, err := netip.ParseAddrPort(resolved)
			if err != nil {
				return err
			}
			return g.policy.checkAddress(to, address.Addr(), reach)
		},
	}
	return dialer.DialContext(ctx, network, hostPort)
}
