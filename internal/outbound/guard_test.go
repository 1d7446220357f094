package outbound_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/outbound"
)

// site is a loopback server that redirects /moved and counts connections.
type site struct {
	url         string
	address     netip.AddrPort
	connections atomic.Int32
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusFound)
		}
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	s.url, s.address = server.URL, netip.MustParseAddrPort(server.Listener.Addr().String())
	return s
}

func get(t *testing.T, client *http.Client, url string) (status int, err error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func TestMemberIsRefusedLoopbackEvenAfterAnAdministratorConnected(t *testing.T) {
	site := newSite(t)
	guard := outbound.NewGuard(outbound.Options{})

	_, err := get(t, guard.Client(outbound.Private), site.url)
	require.NoError(t, err)
	_, err = get(t, guard.Client(outbound.Public), site.url)

	require.ErrorIs(t, err, outbound.ErrRefused)
	assert.Contains(t, fault.From(err).Message, "--allow-host "+site.address.String())
	assert.EqualValues(t, 1, site.connections.Load())
}

func TestMemberReachesAnAllowedHost(t *testing.T) {
	site := newSite(t)
	guard := outbound.NewGuard(outbound.Options{AllowedHosts: []string{site.address.String()}})

	status, err := get(t, guard.Client(outbound.Public), site.url)

	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, status)
}

func TestNobodyReachesBerthItself(t *testing.T) {
	site := newSite(t)
	for name, options := range map[string]outbound.Options{
		"listener":   {Self: site.address},
		"wildcard":   {Self: netip.AddrPortFrom(netip.IPv6Unspecified(), site.address.Port())},
		"public URL": {PublicURL: site.url + "/tools/agents"},
	} {
		t.Run(name, func(t *testing.T) {
			options.AllowedHosts = []string{site.address.String()}
			guard := outbound.NewGuard(options)

			_, err := get(t, guard.Client(outbound.Private), site.url)

			require.ErrorIs(t, err, outbound.ErrRefused)
			assert.Contains(t, fault.From(err).Message, "is Berth itself")
			require.ErrorIs(t, guard.Check(t.Context(), site.url, outbound.Private), outbound.ErrRefused)
			assert.Zero(t, site.connections.Load())
		})
	}
}

func TestRedirectIsHandedBack(t *testing.T) {
	status, err := get(t, outbound.NewGuard(outbound.Options{}).Client(outbound.Private), newSite(t).url+"/moved")

	require.NoError(t, err)
	assert.Equal(t, http.StatusFound, status)
}

func TestCheckJudgesWithoutConnecting(t *testing.T) {
	site := newSite(t)
	guard := outbound.NewGuard(outbound.Options{})

	require.NoError(t, guard.Check(t.Context(), site.url, outbound.Private))
	require.ErrorIs(t, guard.Check(t.Context(), site.url, outbound.Public), outbound.ErrRefused)
	assert.Zero(t, site.connections.Load())
}

func TestCheckWantsAnHTTPURL(t *testing.T) {
	guard := outbound.NewGuard(outbound.Options{})
	for _, typed := range []string{"", "/v1", "http://", "file:///notes.txt", "http://[::1"} {
		assert.True(t, fault.Is(guard.Check(t.Context(), typed, outbound.Private), fault.InvalidRequest), typed)
	}
}

func TestAHostThatWasLookedUpAheadIsCheckedWithoutTheNameServer(t *testing.T) {
	var questions atomic.Int32
	usual := net.DefaultResolver
	defer func() { net.DefaultResolver = usual }()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		questions.Add(1)
		return nil, net.ErrClosed
	}}
	guard := outbound.NewGuard(outbound.Options{})

	ctx := outbound.LookUp(t.Context(), " Git.test/acme/api", "http://localhost:11434", "", "http://[")
	require.Positive(t, questions.Swap(0))

	require.NoError(t, guard.Check(ctx, "https://git.test/acme/api", outbound.Public))
	require.ErrorIs(t, guard.Check(ctx, "http://localhost:11434/v1", outbound.Public), outbound.ErrRefused)
	assert.Zero(t, questions.Load())
}
