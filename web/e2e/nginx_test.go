package e2e

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/security"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
)

const proxiedPath = "/tools/agents"

// nginxAround is what a distribution's nginx.conf does for a site, for any user.
const nginxAround = `
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	log_format short '$scheme $status $sent_http_content_type $uri';
	access_log access.log short;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	uwsgi_temp_path uwsgi;
	scgi_temp_path scgi;
	%s
}`

// nginx is the real one, with the manual's configuration.
type nginx struct{ dir, url string }

func startServerBehindNginx(t *testing.T) (server, nginx) {
	t.Helper()
	inner, outer := freeAddress(t), freeAddress(t)
	_, port, err := net.SplitHostPort(outer)
	require.NoError(t, err)
	n := nginx{dir: t.TempDir(), url: "https://localhost:" + port + proxiedPath}
	berth := startServer(t, "--listen", inner, "--public-url", n.url)

	sites := codeBlocks(t, "docs/operations.md", "nginx")
	require.Len(t, sites, 1)
	site := sites[0]
	for written, here := range map[string]string{
		"listen 443": "listen " + outer, "server_name example.com": "server_name localhost", "127.0.0.1:8700": inner, "/etc/ssl/example.com": n.dir,
	} {
		require.Contains(t, site, written)
		site = strings.ReplaceAll(site, written, here)
	}
	n.write(t, "nginx.conf", fmt.Appendf(nil, nginxAround, site))
	n.writeCertificate(t)
	n.start(t, outer)
	return berth, n
}

func (n nginx) write(t *testing.T, name string, content []byte) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(n.dir, name), content, 0o600))
}

// writeCertificate borrows the one that Go keeps for tests.
func (n nginx) writeCertificate(t *testing.T) {
	t.Helper()
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	n.write(t, "fullchain.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	n.write(t, "privkey.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

func (n nginx) start(t *testing.T, address string) {
	t.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // Debian has that directory only on root's PATH.
	}
	log := &apptest.Logs{}
	command := exec.CommandContext(context.WithoutCancel(t.Context()), program, "-p", n.dir, "-c", "nginx.conf", "-e", "stderr")
	command.Stderr = log
	require.NoError(t, command.Start(), "“make test” installs nginx")
	t.Cleanup(func() {
		assert.NoError(t, command.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, command.Wait(), log)
	})
	require.Eventually(t, func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	}, patience, pollInterval, log)
}

// assertCarriedEverything checks that the browser never left the prefix, and had live streams.
func (n nginx) assertCarriedEverything(p *page) {
	p.t.Helper()
	require.True(p.t, strings.HasPrefix(p.url(), n.url+"/console/"), p.url())
	log, err := os.ReadFile(filepath.Join(n.dir, "access.log"))
	require.NoError(p.t, err)
	for line := range strings.Lines(string(log)) {
		assert.Regexp(p.t, `^https [234]\d\d .* `+proxiedPath+`/`, line)
	}
	assert.Regexp(p.t, `200 text/event-stream \S+/agents/agt_`, string(log))
}

func (p *page) acceptAnyCertificate() {
	call(p, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
}
