package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"berth/internal/agent"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness"
	"berth/internal/provider/echo"
	"berth/internal/repository"
	"berth/internal/secret"
)

// coder is a saved Codex Agent that has one repository, with the servers that it needs.
type coder struct {
	agentID, path, repositoryID string
	// dir is the git host's. It holds authority, the host's certificate.
	dir, authority string
	upstream       string
	host, model    *httptest.Server
}

// newCoder restarts the smaller Berth alone, so that it trusts the git host. fill makes the bare repository.
func (r *rig) newCoder(ctx context.Context, name string, fill func(ctx context.Context, dir string) error) (c *coder, err error) {
	c = &coder{dir: filepath.Join(filepath.Dir(r.small.dataDir), name)}
	if err := os.Mkdir(c.dir, 0o700); err != nil {
		return nil, err
	}
	backend, backendErr := gittest.Handler(c.dir)
	c.authority, err = gittest.CertificateFile(c.dir)
	if err := errors.Join(err, backendErr, fill(ctx, filepath.Join(c.dir, "code.git")), os.Setenv("SSL_CERT_FILE", c.authority)); err != nil {
		return nil, err
	}
	r.stopServers()
	if _, err := r.small.restart(ctx); err != nil {
		return nil, err
	}
	c.host, c.model = httptest.NewTLSServer(backend), httptest.NewServer(http.StripPrefix(echo.Path, echo.Handler()))
	c.upstream = c.host.URL + "/code.git"
	if err := c.save(ctx, r.small, name); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *coder) save(ctx context.Context, s *server, name string) error {
	token, err := call[secret.Secret](ctx, s, http.MethodPost, "/secrets", secret.Input{Name: "Token of " + name, Value: gittest.Token})
	if err != nil {
		return err
	}
	registered, err := call[repository.Repository](ctx, s, http.MethodPost, "/repositories", repository.Input{
		Ref: name, Settings: repository.Settings{URL: c.upstream, AllowedProfiles: repository.Profiles(), SecretRef: &token.Ref},
	})
	if err != nil {
		return err
	}
	if c.path, err = s.saveAgent(ctx, valuesFor(harness.Codex, c.model.URL)); err != nil {
		return err
	}
	a, err := call[agent.Agent](ctx, s, http.MethodPatch, c.path, map[string]repository.Access{
		"repositoryAccess": {Repositories: []repository.Choice{{Ref: name}}},
	})
	c.agentID, c.repositoryID = a.ID, registered.ID
	return err
}

func (c *coder) close() {
	c.host.Close()
	c.model.Close()
}
