package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httputil"
	"path"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"berth/internal/fault"
	"berth/internal/outbound"
	"berth/internal/usage"
)

// maxBody bounds what is held in memory: a model call, a whole reply or one event.
const maxBody = 64 << 20

// ownHeaders are the Agent's word on who it is, which the provider must not
// take. Without Accept-Encoding and Range, a reply can be read and is whole.
var ownHeaders = []string{"Authorization", "X-Api-Key", "Cookie", "Accept-Encoding", "Range", "Upgrade", "Connection"}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := g.forward(w, r); err != nil {
		g.refuse(w, r, err)
	}
}

func (g *Gateway) forward(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	from, err := g.identify(ctx, keyOf(r))
	if err != nil {
		return err
	}
	up, err := g.open(ctx, from, protocolOf(r))
	if err != nil {
		return err
	}
	to, err := destination(r, up)
	if err != nil {
		return err
	}
	var answer reply
	if isInference(r) {
		call, err := g.admit(w, r, from)
		if err != nil {
			return err
		}
		setBody(r, call)
		up.Transport, answer.meter = lenient{up.Transport, call}, g.meterFor(ctx, from, call)
		defer answer.meter.settle()
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host = to, ""
			if p.In.GetBody != nil && p.Out.Body != nil {
				// Unwrapped, a body in memory leaves together with its headers.
				p.Out.Body = p.In.Body
			}
			for _, name := range ownHeaders {
				p.Out.Header.Del(name)
			}
			maps.Copy(p.Out.Header, up.Header)
		},
		Transport:      up.Transport,
		ModifyResponse: answer.watch,
		BufferPool:     &buffers,
		// What net/http says of a reply that it cannot read quotes the reply.
		ErrorLog:     slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) { err = unanswered(to.Host, cause) },
	}
	proxy.ServeHTTP(w, r)
	return err
}

// admit checks the budgets, and returns the body of a model call as it is to be sent.
func (g *Gateway) admit(w http.ResponseWriter, r *http.Request, from caller) ([]byte, error) {
	if err := g.Usage.Admit(r.Context(), from.namespaceID, from.agentID); err != nil {
		return nil, err
	}
	call, err := readCall(w, r)
	if err != nil || !strings.HasSuffix(path.Clean(r.URL.Path), "/completions") {
		return call, err
	}
	return askForUsage(call)
}

func setBody(r *http.Request, body []byte) {
	r.ContentLength, r.TransferEncoding = int64(len(body)), nil
	// With GetBody the transport can move off a connection that the provider has just closed.
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body = io.NopCloser(bytes.NewReader(body))
}

func (g *Gateway) meterFor(ctx context.Context, from caller, call []byte) *meter {
	ctx, model := context.WithoutCancel(ctx), cmp.Or(gjson.GetBytes(call, "model").String(), "unknown")
	return &meter{record: func(used usage.Tokens) {
		if err := g.Usage.Record(ctx, from.namespaceID, from.agentID, model, used); err != nil {
			g.Log.ErrorContext(ctx, "token usage not recorded", "agent", from.agentID, "error", err)
		}
	}}
}

var errTooLarge = fault.New(fault.PayloadTooLarge, "A model call must be %d MiB or smaller", maxBody>>20)

func readCall(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > maxBody {
		return nil, errTooLarge
	}
	body, err := readWhole(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, fault.Invalid("", "The request ended before its body did").Because(err)
	}
	return body, nil
}

// readWhole is [io.ReadAll], which would also copy what turns out to be too long.
func readWhole(r io.Reader) ([]byte, error) {
	const partSize = 64 << 10
	var parts [][]byte
	for {
		part := bytes.NewBuffer(make([]byte, 0, partSize))
		_, err := io.CopyN(part, r, partSize-bytes.MinRead)
		parts = append(parts, part.Bytes())
		if errors.Is(err, io.EOF) {
			return bytes.Join(parts, nil), nil
		} else if err != nil {
			return nil, err
		}
	}
}

// unanswered explains a call that got no reply, without repeating anything that the provider sent.
func unanswered(host string, cause error) error {
	failure := outbound.Explain("the provider at "+host, cause)
	if failure.Cause == outbound.Refused {
		return fault.New(fault.Forbidden, "%s", failure.Message)
	}
	if known, ok := errors.AsType[*fault.Error](cause); ok {
		return known
	}
	return fault.New(fault.DependencyUnavailable, "%s", failure.Message)
}

// bufferPool spares each request the proxy's 32 KiB copy buffer.
type bufferPool struct{ pool sync.Pool }

type buffer = [32 << 10]byte

var buffers = bufferPool{sync.Pool{New: func() any { return new(buffer) }}}

func (p *bufferPool) Get() []byte  { return p.pool.Get().(*buffer)[:] }
func (p *bufferPool) Put(b []byte) { p.pool.Put((*buffer)(b)) }
