package outbound

import "net/netip"

// addressKind is a class of IP addresses, worded for a refusal.
type addressKind string

const (
	publicAddress      addressKind = "a public address"
	loopbackAddress    addressKind = "a loopback address"
	privateAddress     addressKind = "a private address"
	linkLocalAddress   addressKind = "a link-local address"
	metadataAddress    addressKind = "a cloud metadata address"
	multicastAddress   addressKind = "a multicast address"
	unspecifiedAddress addressKind = "an address for listening only"
	reservedAddress    addressKind = "a reserved address"
)

// ranges is searched in order, so an exception precedes the range around it.
var ranges = []struct {
	prefix netip.Prefix
	kind   addressKind
}{
	{netip.MustParsePrefix("169.254.169.254/32"), metadataAddress},     // most clouds
	{netip.MustParsePrefix("100.100.100.200/32"), metadataAddress},     // Alibaba
	{netip.MustParsePrefix("168.63.129.16/32"), metadataAddress},       // Azure
	{netip.MustParsePrefix("192.0.0.192/32"), metadataAddress},         // Oracle
	{netip.MustParsePrefix("fd00:ec2::/32"), metadataAddress},          // AWS
	{netip.MustParsePrefix("fd20:ce::254/128"), metadataAddress},       // Google
	{netip.MustParsePrefix("fd00:a9fe:a9fe::1/128"), metadataAddress},  // Linode
	{netip.MustParsePrefix("fd00:c1::a9fe:a9fe/128"), metadataAddress}, // Oracle
	{netip.MustParsePrefix("fd00:42::42/128"), metadataAddress},        // Scaleway

	{netip.MustParsePrefix("0.0.0.0/8"), unspecifiedAddress},
	{netip.MustParsePrefix("10.0.0.0/8"), privateAddress},
	{netip.MustParsePrefix("100.64.0.0/10"), privateAddress}, // carrier NAT, Tailscale
	{netip.MustParsePrefix("127.0.0.0/8"), loopbackAddress},
	{netip.MustParsePrefix("169.254.0.0/16"), linkLocalAddress},
	{netip.MustParsePrefix("172.16.0.0/12"), privateAddress},
	{netip.MustParsePrefix("192.0.0.0/24"), reservedAddress},
	{netip.MustParsePrefix("192.168.0.0/16"), privateAddress},
	{netip.MustParsePrefix("198.18.0.0/15"), privateAddress}, // test networks, some VPNs
	{netip.MustParsePrefix("224.0.0.0/4"), multicastAddress},
	{netip.MustParsePrefix("240.0.0.0/4"), reservedAddress},
	{netip.MustParsePrefix("0.0.0.0/0"), publicAddress},

	{netip.MustParsePrefix("::/128"), unspecifiedAddress},
	{netip.MustParsePrefix("::1/128"), loopbackAddress},
	{netip.MustParsePrefix("2001::/32"), reservedAddress}, // Teredo tunnels to IPv4
	{netip.MustParsePrefix("2002::/16"), reservedAddress}, // 6to4 tunnels to IPv4
	{netip.MustParsePrefix("2000::/3"), publicAddress},
	{netip.MustParsePrefix("fc00::/7"), privateAddress},
	{netip.MustParsePrefix("fe80::/10"), linkLocalAddress},
	{netip.MustParsePrefix("ff00::/8"), multicastAddress},
}

// The NAT64 prefixes whose last four bytes are the IPv4 address reached.
var (
	wellKnownNAT64 = netip.MustParsePrefix("64:ff9b::/96")
	localNAT64     = netip.MustParsePrefix("64:ff9b:1::/96")
)

// classify takes a [plain] address. What it does not know is reserved.
func classify(ip netip.Addr) addressKind {
	for _, known := range ranges {
		if known.prefix.Contains(ip) {
			return known.kind
		}
	}
	return reservedAddress
}

// plain returns the address that ip stands for: without a zone, and as IPv4
// if it is an IPv4 address in IPv6 form.
func plain(ip netip.Addr) netip.Addr {
	ip = ip.WithZone("").Unmap()
	if wellKnownNAT64.Contains(ip) || localNAT64.Contains(ip) {
		return netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip
}
