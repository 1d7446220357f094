package openclaw

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"berth/internal/harness"
	"berth/internal/redact"
)

const (
	// gatewayHost is only the Host header, by which the gateway knows a local client.
	gatewayHost = "127.0.0.1"
	// The gateway's own limits on a frame, before and after the handshake.
	maxHandshakeBytes = 64 << 10
	maxRelayedBytes   = 25 << 20
	handshakeTimeout  = 30 * time.Second
)

// applyControlUI serves the Control UI only to an Agent with browser chat.
func applyControlUI(config object, spec harness.Spec) {
	controlUI := section(config, "gateway", "controlUi")
	controlUI["enabled"] = spec.BrowserOrigin != ""
	if spec.BrowserOrigin == "" {
		return
	}
	// The pinned release's own pages, at the root of the Agent's origin.
	delete(controlUI, "root")
	delete(controlUI, "basePath")
	setDefault(controlUI, "communityInvite", false)
	// The terminal is a shell with the gateway's token in its environment.
	section(config, "gateway", "terminal")["enabled"] = false
	// Nobody is at the gateway to approve the devices that Berth signs for.
	section(config, "gateway", "nodes", "pairing")["autoApproveLocal"] = true
}

// ControlUI reaches a gateway on behalf of a browser that has no credential for
// it. The caller decides which browsers those are.
type ControlUI struct{ To harness.Endpoint }

// RoundTrip sends a request to the gateway, whatever host it names, with the token.
func (ui ControlUI) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host, request.Host = "http", gatewayHost, gatewayHost
	request.Header.Set("Authorization", "Bearer "+ui.To.Token)
	transport := &http.Transport{
		DialContext:            func(ctx context.Context, _, _ string) (net.Conn, error) { return ui.To.Dial(ctx) },
		DisableKeepAlives:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: 64 << 10,
		ResponseHeaderTimeout:  silenceLimit,
	}
	return transport.RoundTrip(request)
}

// Relay connects the browser's socket to the gateway's, and passes frames on
// until either closes or ctx ends. It masks what goes to the browser.
func (ui ControlUI) Relay(ctx context.Context, browser *websocket.Conn, secrets *redact.Redactor) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	r := relay{browser: browser, secrets: secrets}
	err := r.run(ctx, ui)
	// The page goes by the gateway's code and reason to tell whether to try again.
	if closed, ok := errors.AsType[websocket.CloseError](err); ok {
		_ = browser.Close(closed.Code, secrets.String(closed.Reason))
		return nil
	}
	return err
}

type relay struct {
	browser, gateway *websocket.Conn
	secrets          *redact.Redactor
}

func (r *relay) run(ctx context.Context, ui ControlUI) (err error) {
	opening, opened := context.WithTimeout(ctx, handshakeTimeout)
	defer opened()
	r.gateway, _, err = websocket.Dial(opening, "ws://"+gatewayHost, &websocket.DialOptions{ //nolint:bodyclose // Dial closes it.
		HTTPClient: &http.Client{Transport: ui, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		// The gateway's own origin needs no listing, so Berth's address can change under a running Agent.
		HTTPHeader: http.Header{"Origin": {"http://" + gatewayHost}},
	})
	if err != nil {
		return err
	}
	defer func() { _ = r.gateway.CloseNow() }()
	if err := r.introduce(opening, ui.To.Token); err != nil {
		return err
	}

	r.browser.SetReadLimit(maxRelayedBytes)
	r.gateway.SetReadLimit(maxRelayedBytes)
	failed := make(chan error, 2)
	go func() { failed <- pump(ctx, r.gateway, r.browser, r.forBrowser) }()
	go func() { failed <- pump(ctx, r.browser, r.gateway, func(frame []byte) []byte { return frame }) }()
	return <-failed
}

// introduce passes on the gateway's challenge, and the browser's answer with the token added.
func (r *relay) introduce(ctx context.Context, token string) error {
	r.browser.SetReadLimit(maxHandshakeBytes)
	r.gateway.SetReadLimit(maxHandshakeBytes)
	_, challenge, err := r.gateway.Read(ctx)
	if err != nil {
		return err
	}
	if err := r.browser.Write(ctx, websocket.MessageText, r.forBrowser(challenge)); err != nil {
		return err
	}
	_, connect, err := r.browser.Read(ctx)
	if err != nil {
		return err
	}
	if connect, err = vouchFor(connect, challenge, token); err != nil {
		return err
	}
	return r.gateway.Write(ctx, websocket.MessageText, connect)
}

func (r *relay) forBrowser(frame []byte) []byte {
	return []byte(r.secrets.String(string(withoutDeviceTokens(frame))))
}

func pump(ctx context.Context, from, to *websocket.Conn, edit func([]byte) []byte) error {
	for {
		kind, frame, err := from.Read(ctx)
		if err != nil {
			return err
		}
		if err := to.Write(ctx, kind, edit(frame)); err != nil {
			return err
		}
	}
}
