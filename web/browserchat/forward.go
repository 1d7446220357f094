package browserchat

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"berth/internal/browserchat"
	"berth/internal/fault"
	"berth/internal/harness/openclaw"
	"berth/internal/redact"
	"berth/web/wire"
)

var (
	// requestHeaders leaves out cookies, credentials and whatever a proxy has added.
	requestHeaders = []string{"Accept", "Accept-Language", "Content-Type", "If-Modified-Since", "If-None-Match", "If-Range", "Range"}
	// replyHeaders leaves out whatever could act beyond the Agent's origin: on
	// cookies, on other origins' access, or on a proxy in front of Berth.
	replyHeaders = []string{
		"Accept-Ranges", "Content-Disposition", "Content-Range", "Content-Security-Policy", "Content-Type",
		"Etag", "Last-Modified", "Location", "Permissions-Policy", "Retry-After",
	}
	// programTypes would break if a Secret that is also a word, such as "ollama", were masked in them.
	programTypes = []string{"application/javascript", "text/css", "text/html", "text/javascript"}
)

// forward passes one request to the Agent, and its reply back. It does not use
// httputil.ReverseProxy, which also passes on interim replies and trailers.
func (v visit) forward(ctx context.Context, admission browserchat.Admission) error {
	in := v.Request()
	if in.ContentLength > wire.MaxBody {
		return wire.TooLarge()
	}
	out := (&http.Request{Method: in.Method, URL: in.URL, Header: http.Header{}, ContentLength: in.ContentLength}).WithContext(ctx)
	if in.ContentLength != 0 {
		out.Body = http.MaxBytesReader(v.Response(), in.Body, wire.MaxBody)
	}
	copyHeaders(out.Header, in.Header, requestHeaders, strings.Clone)

	unanswered := fault.New(fault.DependencyUnavailable, "The Agent is not answering. Try again in a moment")
	reply, err := openclaw.ControlUI{To: admission.To}.RoundTrip(out)
	if err != nil {
		return unanswered // The cause can quote the Agent, so it is not for the log.
	}
	defer reply.Body.Close()
	if reply.StatusCode < http.StatusOK {
		return unanswered
	}
	return answer(ctx, v.Response(), reply, redactorFor(reply, admission))
}

func answer(ctx context.Context, w *echo.Response, reply *http.Response, secrets *redact.Redactor) error {
	copyHeaders(w.Header(), reply.Header, replyHeaders, secrets.String)
	if strings.Contains(reply.Header.Get("Cache-Control"), "immutable") {
		w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	}
	w.WriteHeader(reply.StatusCode)

	// A deadline in the past frees a write to a browser that has stopped reading,
	// and keeps a reply that was cut short from ending as if it were whole.
	abort := sync.OnceFunc(func() { _ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0)) })
	keep := context.AfterFunc(ctx, abort)
	masked := secrets.Writer(flushing{w})
	_, err := io.Copy(masked, reply.Body)
	if err == nil {
		err = masked.Flush()
	}
	if !keep() || err != nil {
		abort()
	}
	return err
}

func redactorFor(reply *http.Response, admission browserchat.Admission) *redact.Redactor {
	if kind, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type")); slices.Contains(programTypes, kind) {
		return redact.New(admission.To.Token)
	}
	return redact.New(admission.Secrets...)
}

func copyHeaders(to, from http.Header, names []string, edit func(string) string) {
	for _, name := range names {
		for _, value := range from.Values(name) {
			to.Add(name, edit(value))
		}
	}
}

// flushing sends each write at once, since a reply may be a stream.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	n, err := f.w.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}
