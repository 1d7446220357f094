package soak

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/gitproxy/gittest"
	"berth/internal/installation"
	"berth/internal/provider/providertest"
)

const (
	// secretMark is in the value of every Secret but the git host's token.
	secretMark    = "7f3soak9c1secret"
	modelKey      = "sk-" + secretMark
	repositoryRef = "project"
	// setupMark is the file that the repository's setup script leaves in a worktree.
	setupMark = "set-up"
)

// object is a request's JSON body.
type object = map[string]any

// site is a Berth, its clients and all that surrounds them.
type site struct {
	t                        *testing.T
	dataDir                  string
	providerURL, certificate string
	provider, gitHost        *upstream
	disk                     disk
	server                   atomic.Pointer[server]

	http   *http.Client
	apiKey string
	// namespace is the path of the one Namespace that the clients share.
	namespace, repositoryID string
	modelSecret             secret
	sourceID                string
	clients                 []*client

	// fault is the current round's. It changes only while the clients rest.
	fault  fault
	report *Report
	recent history

	mu sync.Mutex
	// noticed holds what was found wrong between two inspections.
	noticed []violation
}

// newSite starts a Berth that ends with the test. Under -short it skips the test.
func newSite(t *testing.T, options Options) *site {
	if testing.Short() {
		t.Skip("starts a whole Berth")
	}
	dir, err := os.MkdirTemp(diskDir(), "") //nolint:usetesting // It must be on the disk that is filled.
	require.NoError(t, err)
	s := &site{
		t: t, dataDir: filepath.Join(dir, "data"), report: new(Report),
		http: &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}},
	}
	s.disk.ballast = filepath.Join(dir, "ballast")
	repositoryURL := s.startUpstreams()
	s.issueKey()
	t.Cleanup(func() {
		s.server.Load().kill()
		if t.Failed() {
			t.Log("The latest requests, and Berth's log:\n" + s.recent.String())
		}
		assert.True(t, until(func() bool { return os.RemoveAll(dir) == nil }))
	})
	s.start()
	s.furnish(repositoryURL)
	for number := range options.Clients {
		s.clients = append(s.clients, newClient(s, options.Seed, number+1))
	}
	return s
}

func (s *site) startUpstreams() (repositoryURL string) {
	models, err := url.Parse(providertest.New(s.t, providertest.Options{Key: modelKey}).URL)
	require.NoError(s.t, err)
	proxy := httputil.NewSingleHostReverseProxy(models)
	proxy.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	s.provider = &upstream{healthy: proxy}
	front := httptest.NewServer(s.provider)
	s.t.Cleanup(front.Close)
	s.providerURL = front.URL

	host := gittest.New(s.t)
	s.gitHost = &upstream{healthy: http.HandlerFunc(host.Serve)}
	host.Intercept(s.gitHost.ServeHTTP)
	s.certificate, err = gittest.CertificateFile(s.t.TempDir())
	require.NoError(s.t, err)
	return host.Repo(repositoryRef).URL
}

// issueKey does what "berth admin key" does.
func (s *site) issueKey() {
	in, err := installation.Open(s.t.Context(), s.dataDir, "")
	require.NoError(s.t, err)
	accounts := account.Service{DB: in.DB, Access: access.New(in.DB, slog.New(slog.DiscardHandler))}
	issued, err := accounts.IssueAdminKey(s.t.Context(), account.KeyInput{Name: "Soak"})
	require.NoError(s.t, errors.Join(err, in.Close()))
	s.apiKey = issued.Value
}

// furnish makes what all the Agents share.
func (s *site) furnish(repositoryURL string) {
	var namespaces []resource
	require.NoError(s.t, s.send(request{method: "GET", path: "/namespaces"}, &namespaces))
	s.namespace = "/namespaces/" + namespaces[0].ID

	s.modelSecret = s.newSecret("Model key", modelKey)
	var source, repository resource
	require.NoError(s.t, s.call("POST", "/credential-sources", object{
		"name": "Models", "type": "openai", "secrets": object{"api_key": s.modelSecret.Ref},
	}, &source))
	require.NoError(s.t, s.call("POST", "/repositories", object{
		"ref": repositoryRef, "url": repositoryURL, "allowedProfiles": []string{"git-read"},
		"secretRef": s.newSecret("Git token", gittest.Token).Ref, "setupScript": "echo done >" + setupMark,
	}, &repository))
	s.sourceID, s.repositoryID = source.ID, repository.ID
}

func (s *site) newSecret(name, value string) (created secret) {
	require.NoError(s.t, s.call("POST", "/secrets", object{"name": name, "value": value}, &created))
	return created
}

// agentPath is a path in the place of an Agent's files.
func (s *site) agentPath(agentID string, below ...string) string {
	return filepath.Join(s.dataDir, "agents", agentID, filepath.Join(below...))
}
