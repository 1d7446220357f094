package outbound

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// destination is a host and port as someone typed them, before any lookup, in
// one spelling so that two can be compared.
type destination struct {
	host, port string
}

func newDestination(host, port string) destination {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.Unmap().String()
	}
	if number := strings.TrimLeft(port, "0"); number != "" {
		port = number
	}
	return destination{host, port}
}

func destinationOf(address *url.URL) destination {
	return newDestination(address.Hostname(), cmp.Or(address.Port(), defaultPorts[address.Scheme]))
}

// parseDestination reads a host with an optional port.
func parseDestination(text string) destination {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		return newDestination(strings.Trim(text, "[]"), "")
	}
	return newDestination(host, port)
}

// covers reports whether other is d, where no port stands for every port.
func (d destination) covers(other destination) bool {
	return d.host == other.host && (d.port == "" || d.port == other.port)
}

func (d destination) String() string { return net.JoinHostPort(d.host, d.port) }
