// Package gitproxy is the Git Proxy: it lets an Agent use a repository without
// holding its token.
//
// It speaks git's smart HTTP. For each request it checks the Agent's token and
// reads the Agent's access afresh, then adds the repository's token and streams
// both ways. Of a push it reads only the list of refs, which comes before the pack.
package gitproxy

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/repository"
)

// Proxy serves the routes beneath checkout.ProxyPath, which the caller strips.
type Proxy struct {
	DB           *db.DB
	Access       *access.Control
	Agents       *agent.Service
	Repositories *repository.Service
	Log          *slog.Logger

	// bases maps a repository's URL to where its host last served it.
	bases sync.Map
}

// service is one of git's two programs on the serving side.
type service string

const (
	uploadPack  service = "git-upload-pack"
	receivePack service = "git-receive-pack"
)

const advertisement = "info/refs"

// call is a request that git makes: for a service's refs, or to the service itself.
type call struct {
	service     service
	isDiscovery bool
}

// parseCall reads the part of a request that follows the repository.
func parseCall(r *http.Request, rest string) (call, error) {
	c := call{service: service(rest)}
	if r.Method == http.MethodGet && rest == advertisement {
		c = call{service(r.URL.Query().Get("service")), true}
	}
	if c.service != uploadPack && c.service != receivePack || !c.isDiscovery && r.Method != http.MethodPost {
		return c, fault.New(fault.NotFound, "Berth's Git Proxy serves only git's fetch and push")
	}
	return c, nil
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := p.serve(w, r); err != nil && r.Context().Err() == nil {
		p.refuse(w, r, err)
	}
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) error {
	a, err := p.Agents.Identify(r.Context(), tokenOf(r))
	if err != nil {
		return err
	}
	name, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	c, err := parseCall(r, rest)
	if err != nil {
		return err
	}
	repositoryID := strings.TrimSuffix(name, ".git")
	grant, err := p.permit(r.Context(), a, repositoryID, c.service)
	if err != nil {
		return err
	}
	up, err := p.Repositories.Open(r.Context(), grant.Repository)
	if err != nil {
		return err
	}
	if c.service == receivePack && !c.isDiscovery {
		return p.servePush(w, r, a, grant, up)
	}
	return p.forward(w, r, up, c, r.Body)
}

// permit returns the Agent's access if that includes the service, and audits a refusal.
func (p *Proxy) permit(ctx context.Context, a agent.Agent, repositoryID string, asked service) (repository.Grant, error) {
	grant, err := p.Repositories.Grant(ctx, a.ID, repositoryID)
	if err == nil && asked == receivePack && grant.Profile == repository.Read {
		err = fault.New(fault.Forbidden, "This Agent has Read access to “%s”, so it cannot push. Give it Contribute, and deploy it", grant.Ref)
	}
	if fault.Is(err, fault.Forbidden) {
		return grant, p.auditRefusal(ctx, a, repositoryID, asked, err)
	}
	return grant, err
}

// tokenOf also takes the token as a password, which is how a credential helper gives it.
func tokenOf(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

// refuse answers in plain text, which git shows after "remote:".
func (p *Proxy) refuse(w http.ResponseWriter, r *http.Request, err error) {
	shown, status := fault.From(err), http.StatusBadGateway
	switch {
	case shown.Code == fault.Unauthenticated && r.Header.Get("Authorization") == "":
		w.Header().Set("WWW-Authenticate", `Basic realm="Berth"`)
		status = http.StatusUnauthorized
	case shown.Code == fault.Unauthenticated, shown.Code == fault.Forbidden:
		status = http.StatusForbidden // On a 401, git would ask for a password and hide the reason.
	case shown.Code == fault.NotFound:
		status = http.StatusNotFound
	case shown.Code == fault.InvalidRequest && len(shown.Details) == 0:
		status = http.StatusBadRequest
	case shown.Code == fault.Internal:
		p.Log.ErrorContext(r.Context(), "git request failed", "error", err)
		status = http.StatusInternalServerError
	}
	http.Error(w, shown.Message+".", status)
}
