package outbound

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
)

// These tests call the policy alone, which neither resolves nor connects.

func judge(options Options, typed, resolved string, reach Reach) error {
	return newPolicy(options).checkAddress(parseDestination(typed), netip.MustParseAddr(resolved), reach)
}

func TestSomeAddressesAreRefusedToEveryone(t *testing.T) {
	for kind, addresses := range map[addressKind][]string{
		metadataAddress: {
			"169.254.169.254", "::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe", "64:ff9b:1::a9fe:a9fe",
			"100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd00:ec2::254%eth0", "fd20:ce::254",
		},
		linkLocalAddress:   {"169.254.170.2", "fe80::1", "fe80::1%eth0"},
		unspecifiedAddress: {"0.0.0.0", "0.1.2.3", "::", "::ffff:0.0.0.0"},
		multicastAddress:   {"224.0.0.251", "ff02::1"},
		reservedAddress:    {"255.255.255.255", "::a9fe:a9fe", "2002:a9fe:a9fe::", "2001::1", "64:ff9b:1:a9fe:a9:fe00::"},
	} {
		for _, address := range addresses {
			t.Run(address, func(t *testing.T) {
				err := judge(Options{AllowedHosts: []string{"models.test"}}, "models.test:80", address, Private)

				require.ErrorIs(t, err, ErrRefused)
				assert.Contains(t, fault.From(err).Message, "models.test is "+string(kind)+", which nobody can allow")
			})
		}
	}
}

func TestPrivateAddressesAreForAdministrators(t *testing.T) {
	for _, address := range []string{
		"127.0.0.1", "127.9.9.9", "::1", "10.0.0.1", "172.31.255.255", "192.168.1.1",
		"100.64.0.1", "fd12::1", "::ffff:10.0.0.1", "64:ff9b::a00:1",
	} {
		t.Run(address, func(t *testing.T) {
			require.NoError(t, judge(Options{}, "models.test:80", address, Private))

			err := judge(Options{}, "models.test:80", address, Public)
			require.ErrorIs(t, err, ErrRefused)
			assert.Contains(t, fault.From(err).Message, "An administrator can allow it by starting Berth with --allow-host models.test:80")
		})
	}
}

func TestPublicAddressesAreForEveryone(t *testing.T) {
	for _, address := range []string{"203.0.113.7", "172.32.0.1", "100.128.0.1", "2001:db8::1", "64:ff9b::cb00:7107"} {
		assert.NoError(t, judge(Options{}, "models.test:443", address, Public), address)
	}
}

func TestMembersReachOnlyTheAllowedHostAndPort(t *testing.T) {
	options := Options{AllowedHosts: []string{"GPU.test.", "ollama.test:11434", "[fd12:0::1]", "10.0.0.5"}}
	for typed, allowed := range map[string]bool{
		"gpu.test:8000":     true,
		"ollama.test:11434": true,
		"[fd12::1]:80":      true,
		"10.0.0.5:80":       true,
		"ollama.test:22":    false,
		"sub.gpu.test:8000": false,
		"other.test:80":     false,
	} {
		assert.Equal(t, allowed, judge(options, typed, "10.0.0.5", Public) == nil, typed)
	}
}

func TestBerthsListenerIsRefused(t *testing.T) {
	for _, test := range []struct {
		listener, port, resolved string
		refused                  bool
	}{
		{"127.0.0.1:8080", "8080", "127.0.0.1", true},
		{"127.0.0.1:8080", "08080", "::ffff:127.0.0.1", true},
		{"127.0.0.1:8080", "8080", "::1", true},
		{"0.0.0.0:8080", "8080", "127.0.0.2", true},
		{"[::]:8080", "8080", "127.0.0.1", true},
		{"[::ffff:10.0.0.5]:8080", "8080", "10.0.0.5", true},
		{"127.0.0.1:8080", "11434", "127.0.0.1", false},
		{"10.0.0.5:8080", "8080", "10.0.0.6", false},
		{"0.0.0.0:8080", "8080", "203.0.113.7", false},
	} {
		err := judge(Options{Self: netip.MustParseAddrPort(test.listener)}, "models.test:"+test.port, test.resolved, Private)
		assert.Equal(t, test.refused, err != nil, "%+v", test)
	}
}

func TestBerthsPublicURLIsRefusedByName(t *testing.T) {
	p := newPolicy(Options{PublicURL: "https://Berth.test/tools/agents"})

	require.ErrorIs(t, p.checkName(parseDestination("berth.test.:443")), ErrRefused)
	assert.NoError(t, p.checkName(parseDestination("berth.test:11434")))
	assert.NoError(t, p.checkName(parseDestination("models.test:443")))
}

func TestIPAddressesInUnusualNotationAreRefused(t *testing.T) {
	for host, refused := range map[string]bool{
		"2130706433": true, "0x7F000001": true, "127.1": true, "0177.0.0.1": true,
		"203.0.113.7": false, "gpu1": false, "1.models.test": false,
	} {
		assert.Equal(t, refused, policy{}.checkName(parseDestination(host+":80")) != nil, host)
	}
}
