package outbound

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"berth/internal/fault"
)

// ErrRefused is in the chain of every refusal, beneath a fault that says why.
var ErrRefused = errors.New("address refused")

// numericHost matches the hosts that URL parsers take for an IPv4 address,
// which include 2130706433 and 0x7f.1.
var numericHost = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)

// policy holds the guard's rules. It never resolves or connects.
type policy struct {
	listener netip.AddrPort
	front    destination
	allowed  []destination
}

func newPolicy(options Options) policy {
	p := policy{listener: netip.AddrPortFrom(plain(options.Self.Addr()), options.Self.Port())}
	if front, err := url.Parse(options.PublicURL); err == nil {
		p.front = destinationOf(front)
	}
	for _, host := range options.AllowedHosts {
		p.allowed = append(p.allowed, parseDestination(strings.TrimSpace(host)))
	}
	return p
}

// checkName applies the rules that need no lookup. The public URL is matched
// by name, because its proxy's address may serve other sites as well.
func (p policy) checkName(to destination) error {
	if to == p.front {
		return refuseSelf(to)
	}
	if _, err := netip.ParseAddr(to.host); err != nil && numericHost.MatchString(to.host) {
		// Go finds no such host, but an Agent's runtime would connect to it.
		return refuse("Write the IP address as four numbers from 0 to 255, such as 192.0.2.10")
	}
	return nil
}

// checkAddress judges one of the addresses that to resolves to.
func (p policy) checkAddress(to destination, ip netip.Addr, reach Reach) error {
	ip = plain(ip)
	if p.isListener(ip, to.port) {
		return refuseSelf(to)
	}
	switch kind := classify(ip); kind {
	case publicAddress:
		return nil
	case loopbackAddress, privateAddress:
		if reach == Private || p.allows(to) {
			return nil
		}
		return refuse("%s is %s. An administrator can allow it by starting Berth with --allow-host %s", to.host, kind, to)
	default:
		return refuse("%s is %s, which nobody can allow. Use the server's own address", to.host, kind)
	}
}

func (p policy) allows(to destination) bool {
	return slices.ContainsFunc(p.allowed, func(host destination) bool { return host.covers(to) })
}

func (p policy) isListener(ip netip.Addr, port string) bool {
	if port != strconv.Itoa(int(p.listener.Port())) {
		return false
	}
	switch self := p.listener.Addr(); {
	case self.IsUnspecified():
		return ip.IsLoopback() || isLocal(ip)
	case self.IsLoopback():
		// "localhost" means Berth whichever of its addresses comes first.
		return ip.IsLoopback()
	default:
		return ip == self
	}
}

// isLocal reports whether ip may belong to this machine. It asks each time,
// since interfaces come and go while Berth runs.
func isLocal(ip netip.Addr) bool {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return true
	}
	return slices.ContainsFunc(addresses, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return ok && network.IP.Equal(ip.AsSlice())
	})
}

func refuseSelf(to destination) error {
	return refuse("%s is Berth itself, which nobody can allow. Use the other server's address", to)
}

func refuse(format string, args ...any) error {
	return fault.Invalid("", format, args...).Because(ErrRefused)
}
