package outbound

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	lookupTimeout = 3 * time.Second
	maxLookups    = 16
)

type lookedUpKey struct{}

// LookUp finds the hosts of typed addresses now, so that [Guard.Check] does not
// wait for them under the returned context, as it must not inside a transaction.
func LookUp(ctx context.Context, addresses ...string) context.Context {
	patience, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	found := map[string]*[]netip.Addr{}
	var lookups errgroup.Group
	lookups.SetLimit(maxLookups)
	for _, address := range addresses {
		if host := hostOf(address); host != "" && found[host] == nil {
			ips := new([]netip.Addr)
			found[host] = ips
			lookups.Go(func() error {
				*ips = resolve(patience, host)
				return nil
			})
		}
	}
	_ = lookups.Wait() // None fails.
	return context.WithValue(ctx, lookedUpKey{}, found)
}

// hostOf reads an address that may lack its scheme. It returns nothing for a malformed one.
func hostOf(typed string) string {
	if typed = strings.TrimSpace(typed); !strings.Contains(typed, "://") {
		typed = "//" + strings.TrimPrefix(typed, "//")
	}
	address, err := url.Parse(typed)
	if err != nil {
		return ""
	}
	return destinationOf(address).host
}

// resolve returns the addresses of host, or none if they cannot be found.
func resolve(ctx context.Context, host string) []netip.Addr {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}
	}
	if found, _ := ctx.Value(lookedUpKey{}).(map[string]*[]netip.Addr); found[host] != nil {
		return *found[host]
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	return addresses
}
