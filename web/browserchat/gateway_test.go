package browserchat_test

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"berth/internal/app/apptest"
	"berth/internal/compute"
)

// gateway answers in the place of an Agent's process, with OpenClaw's handshake.
// It gives away all that it can.
type gateway struct {
	compute.Driver
	address string
	// hungUp is signalled when a socket has ended.
	hungUp chan struct{}
}

const (
	nonce       = "nonce-1"
	deviceToken = "token-of-a-device"
	// What a browser sends to make the gateway misbehave.
	sayRestart  = "restart"
	sayTooMuch  = "too much"
	largestSize = 25 << 20
)

func newGateway(t *testing.T) *gateway {
	g := &gateway{hungUp: make(chan struct{}, 100)}
	routes := http.NewServeMux()
	routes.HandleFunc("/", g.serve)
	routes.HandleFunc("/assets/app.js", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		fmt.Fprint(w, tokenOf(r), " ", apptest.Key)
	})
	routes.HandleFunc("/endless", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "begun")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	routes.HandleFunc("/cut-short", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprintln(w, "begun")
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	g.address = server.Listener.Addr().String()
	return g
}

func (g *gateway) Dial(ctx context.Context, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", g.address)
}

func tokenOf(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// received is what the gateway says that it was sent.
type received struct {
	Method, URI, Body, Key string
	Header                 http.Header
}

func (g *gateway) serve(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "" {
		g.converse(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Etag", tokenOf(r))
	w.Header().Set("Content-Security-Policy", "default-src 'self'")
	for _, name := range reachingHeaders {
		w.Header().Set(name, "berth_session=planted; Domain=localhost")
	}
	w.WriteHeader(http.StatusEarlyHints)
	_ = json.NewEncoder(w).Encode(received{r.Method, r.RequestURI, string(body), apptest.Key, r.Header})
}

// reachingHeaders would act beyond the Agent's own origin.
var reachingHeaders = []string{"Set-Cookie", "Clear-Site-Data", "Access-Control-Allow-Origin", "X-Accel-Redirect", "Strict-Transport-Security"}

type object = map[string]any

// greeting is the gateway's answer to a connect request.
type greeting struct {
	OK      bool `json:"ok"`
	Payload struct {
		Auth   object
		Device string
		Header http.Header
	}
}

func (g *gateway) converse(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() {
		_ = socket.CloseNow()
		g.hungUp <- struct{}{}
	}()
	socket.SetReadLimit(-1)
	ctx := r.Context()
	_ = wsjson.Write(ctx, socket, object{"type": "event", "event": "connect.challenge", "payload": object{"nonce": nonce, "ts": 1737264000000}})
	var connect struct{ Params connectParams }
	if wsjson.Read(ctx, socket, &connect) != nil {
		return
	}
	_ = wsjson.Write(ctx, socket, object{"type": "res", "ok": connect.Params.prove(tokenOf(r)), "payload": object{
		"type": "hello-ok", "header": r.Header, "device": connect.Params.Device.ID,
		"auth": object{"role": connect.Params.Role, "deviceToken": deviceToken, "deviceTokens": []string{deviceToken}},
	}})
	for {
		_, frame, err := socket.Read(ctx)
		switch {
		case err != nil:
			return
		case string(frame) == sayRestart:
			_ = socket.Close(websocket.StatusServiceRestart, "restarting "+tokenOf(r))
		case string(frame) == sayTooMuch:
			_ = socket.Write(ctx, websocket.MessageText, make([]byte, largestSize+1))
		default:
			_ = socket.Write(ctx, websocket.MessageText, fmt.Appendf(nil, "%.20s %s %s", frame, tokenOf(r), apptest.Key))
		}
	}
}

type connectParams struct {
	Role   string
	Scopes []string
	Auth   map[string]string
	Client struct{ ID, Mode string }
	Device struct {
		ID, PublicKey, Signature, Nonce string
		SignedAt                        json.Number
	}
}

// prove reports whether the request holds token alone, signed by the device that it names.
func (p connectParams) prove(token string) bool {
	key, _ := base64.RawURLEncoding.DecodeString(p.Device.PublicKey)
	signature, _ := base64.RawURLEncoding.DecodeString(p.Device.Signature)
	signed := strings.Join([]string{
		"v2", p.Device.ID, p.Client.ID, p.Client.Mode, p.Role, strings.Join(p.Scopes, ","), p.Device.SignedAt.String(), token, nonce,
	}, "|")
	return len(p.Auth) == 1 && p.Auth["token"] == token && p.Device.Nonce == nonce &&
		p.Device.ID == fmt.Sprintf("%x", sha256.Sum256(key)) && ed25519.Verify(key, []byte(signed), signature)
}
