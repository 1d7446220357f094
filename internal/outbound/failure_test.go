package outbound_test

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/outbound"
)

func TestAFailedRequestIsExplainedWithoutItsURL(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer plain.Close()
	selfSigned := httptest.NewUnstartedServer(http.NotFoundHandler())
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	get := func(address string, reach outbound.Reach) error {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/hunter2", nil)
		require.NoError(t, err)
		_, err = outbound.NewGuard(outbound.Options{}).Client(reach).Transport.RoundTrip(request) //nolint:bodyclose // none is answered
		require.Error(t, err)
		return err
	}

	for want, c := range map[outbound.Cause]struct {
		err  error
		code fault.Code
	}{
		outbound.Refused:      {get(plain.URL, outbound.Public), fault.InvalidRequest},
		outbound.NotHTTPS:     {get(strings.Replace(plain.URL, "http:", "https:", 1), outbound.Private), fault.InvalidRequest},
		outbound.Untrusted:    {get(selfSigned.URL, outbound.Private), fault.InvalidRequest},
		outbound.NotListening: {get(closed.URL, outbound.Private), fault.DependencyUnavailable},
		outbound.Broken:       {get(plain.URL, outbound.Private), fault.DependencyUnavailable},
		outbound.UnknownHost:  {&net.OpError{Op: "dial", Err: &net.DNSError{Name: "hunter2", IsNotFound: true}}, fault.DependencyUnavailable},
		outbound.TimedOut:     {context.DeadlineExceeded, fault.DependencyUnavailable},
	} {
		failure := outbound.Explain("the server", c.err)
		shown := failure.At("/url")
		assert.Equal(t, want, failure.Cause, c.err)
		assert.Equal(t, c.code, fault.From(shown).Code, c.err)
		assert.Equal(t, want == outbound.Refused, errors.Is(shown, outbound.ErrRefused))
		assert.NotContains(t, shown.Error(), "hunter2")
	}
}
