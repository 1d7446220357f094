package deletion_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/checkout"
	"berth/internal/deletion"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
	"berth/internal/worktree"
	"berth/web/api/apitest"
	"berth/web/webtest"
)

// site is a served Berth.
type site struct {
	*webtest.Site
	t      *testing.T
	driver *apptest.Interceptor
}

func serve(t *testing.T, adjustments ...func(*app.Parts)) site {
	t.Helper()
	s := site{t: t, driver: new(apptest.Interceptor)}
	s.Site = webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true, Adjust: func(parts *app.Parts) {
		parts.LookTimeout = time.Hour // No outcome depends on how busy the machine is.
		for _, adjust := range adjustments {
			adjust(parts)
		}
		s.driver.Install(parts)
	}}})
	return s
}

// api calls routes beneath the Namespace, as its administrator.
func (s site) api() apitest.Client {
	return apitest.New(s.t, s.URL+"/namespaces/"+s.Namespace).WithKey(s.APIKey(s.Admin))
}

func (s site) restore(agentID string) deletion.Restored {
	s.t.Helper()
	restored, err := s.Deletions.Restore(s.t.Context(), s.Admin, s.Namespace, agentID, nil)
	require.NoError(s.t, err)
	return restored
}

// coding is a site with a running Agent that may contribute to the repository "api".
type coding struct {
	site
	host       *gittest.Host
	upstream   gittest.Repo
	repository repository.Repository
	agent      agent.Agent
}

func startCoding(t *testing.T, adjustments ...func(*app.Parts)) coding {
	t.Helper()
	t.Parallel()
	c := coding{site: serve(t, adjustments...), host: gittest.New(t)}
	c.upstream = c.host.Repo("api")
	c.repository = c.Repository("api", c.upstream.URL)
	c.agent = c.RunningAgentWith("Coder", repository.Contribute, "api")
	return c
}

func (c coding) worktree(name string) worktree.Worktree {
	c.t.Helper()
	return c.Worktree(c.agent.ID, "api", name).Worktree
}

// in runs a script in a directory of the workspace as the Agent, where commit commits everything.
func (c coding) in(dir, script string) string {
	c.t.Helper()
	return c.Shell(c.agent.ID, `cd "$1"; commit() { git add -A; git commit -q --allow-empty -m "$*"; }; `+script, dir)
}

func (c coding) clone() string { return checkout.Dir(c.repository.ID) }

func (c coding) deleteWorktree(w worktree.Worktree) error {
	return c.Deletions.DeleteWorktree(c.t.Context(), c.Admin, c.Namespace, c.agent.ID, w.ID, false)
}

// occupy puts a directory that is not Berth's in an Agent's place, and returns a file in it.
func (s site) occupy(agentID string) string {
	s.t.Helper()
	theirs := s.AgentPath(agentID, "thesis.txt")
	require.NoError(s.t, errors.Join(os.MkdirAll(s.AgentPath(agentID), 0o700), os.WriteFile(theirs, []byte("only copy"), 0o600)))
	return theirs
}
