package e2e

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/web/webtest"
)

// proxy stands between the browser and Berth, and can spoil the reply to a post
// after Berth has acted on it.
type proxy struct {
	url    string
	spoils chan func(*http.Response) error
}

func newProxy(t *testing.T, site *webtest.Site) *proxy {
	t.Helper()
	berth, err := url.Parse(site.URL)
	require.NoError(t, err)
	p := &proxy{spoils: make(chan func(*http.Response) error, 1)}
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(berth) },
		ModifyResponse: func(reply *http.Response) error {
			if reply.Request.Method != http.MethodPost {
				return nil
			}
			select {
			case spoil := <-p.spoils:
				return spoil(reply)
			default:
				return nil
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
		},
	})
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

// holdNextReply closes held once a reply is waiting, and passes it on at release.
func (p *proxy) holdNextReply() (held <-chan struct{}, release func()) {
	waiting, released := make(chan struct{}), make(chan struct{})
	p.spoils <- func(reply *http.Response) error {
		close(waiting)
		select {
		case <-released:
			return nil
		case <-reply.Request.Context().Done():
			return reply.Request.Context().Err()
		}
	}
	return waiting, func() { close(released) }
}

// loseNextReply answers with the proxy's own error page instead.
func (p *proxy) loseNextReply() {
	p.spoils <- func(*http.Response) error { return errors.New("lost") }
}
