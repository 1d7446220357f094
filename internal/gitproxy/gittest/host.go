// Package gittest is a git host for tests: the real git http-backend, on loopback,
// over TLS and behind a token.
package gittest

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Token is what the host asks for, except to fetch a repository whose name begins with "public".
const Token = "ghp_upstream7d1c9e04b2"

// Handler serves the bare repositories in root.
func Handler(root string) (http.Handler, error) {
	git, err := exec.LookPath("git")
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Dir: root, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=someone", "GIT_CONFIG_NOSYSTEM=1"},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isOpen := strings.HasPrefix(r.URL.Path, "/public") && !strings.Contains(r.URL.String(), "git-receive-pack")
		if _, password, _ := r.BasicAuth(); password != Token && !isOpen {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			// A careless host repeats what it was sent.
			http.Error(w, "Invalid token: "+password, http.StatusUnauthorized)
			return
		}
		// The cgi package refuses a chunked body, and takes a reply that begins before the body's end for that end.
		body, _ := io.ReadAll(r.Body)
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		backend.ServeHTTP(w, r)
	}), err
}

// Certificate is that of every [Host].
var Certificate = sync.OnceValue(func() *x509.Certificate {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return server.Certificate()
})

// Roots trusts the [Certificate].
func Roots() *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AddCert(Certificate())
	return roots
}

// CertificateFile writes the [Certificate] for SSL_CERT_FILE or GIT_SSL_CAINFO.
func CertificateFile(dir string) (string, error) {
	path := filepath.Join(dir, "git-host.pem")
	return path, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: Certificate().Raw}), 0o600)
}

// Host is a running git host.
type Host struct {
	URL string

	tb       testing.TB
	root     string
	standIn  atomic.Pointer[http.HandlerFunc]
	backend  http.Handler
	requests atomic.Int64
}

// New starts a Host that ends with the test.
func New(tb testing.TB) *Host {
	tb.Helper()
	h := &Host{tb: tb, root: tb.TempDir()}
	var err error
	h.backend, err = Handler(h.root)
	require.NoError(tb, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		if standIn := h.standIn.Load(); standIn != nil {
			(*standIn)(w, r)
		} else {
			h.backend.ServeHTTP(w, r)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	tb.Cleanup(server.Close)
	h.URL = server.URL
	return h
}

// Intercept answers every request with handler until restore is called.
func (h *Host) Intercept(handler http.HandlerFunc) (restore func()) {
	h.standIn.Store(&handler)
	return func() { h.standIn.Store(nil) }
}

// Fail answers every request with a status until mend is called.
func (h *Host) Fail(status int) (mend func()) {
	return h.Intercept(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

// Serve answers as the host does when it is not intercepted.
func (h *Host) Serve(w http.ResponseWriter, r *http.Request) { h.backend.ServeHTTP(w, r) }

// Requests counts what the host has been asked.
func (h *Host) Requests() int64 { return h.requests.Load() }
