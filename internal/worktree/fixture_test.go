package worktree_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/checkout"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
	"berth/internal/worktree"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// fixture is a served Berth with a running Agent that may contribute to "api".
type fixture struct {
	*webtest.Site
	t        *testing.T
	faults   *apptest.Interceptor
	host     *gittest.Host
	upstream gittest.Repo
	api      repository.Repository
	agent    agent.Agent
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	return newFixtureOf(t, func(host *gittest.Host) gittest.Repo { return host.Repo("api") })
}

func newFixtureOf(t *testing.T, upstream func(*gittest.Host) gittest.Repo) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t, faults: &apptest.Interceptor{}, host: gittest.New(t)}
	f.Site = webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true, Adjust: f.faults.Install}})
	f.upstream = upstream(f.host)
	f.api = f.Repository("api", f.upstream.URL)
	f.agent = f.RunningAgentWith("Coder", repository.Contribute, "api")
	return f
}

func (f *fixture) try(in worktree.Input) (worktree.Card, error) {
	in.RepositoryRef = "api"
	return f.Worktrees.Create(f.t.Context(), f.Admin, f.Namespace, f.agent.ID, in)
}

func (f *fixture) create(name string) worktree.Worktree {
	f.t.Helper()
	return f.Worktree(f.agent.ID, "api", name).Worktree
}

func (f *fixture) get(w worktree.Worktree) worktree.Card {
	f.t.Helper()
	card, err := f.Worktrees.Get(f.t.Context(), f.Admin, f.Namespace, f.agent.ID, w.ID)
	require.NoError(f.t, err)
	return card
}

// in runs a script in a worktree as the Agent, where $clone is the main checkout
// and commit commits everything.
func (f *fixture) in(w worktree.Worktree, script string, args ...string) string {
	f.t.Helper()
	return f.Shell(f.agent.ID, `clone=$PWD/$1; cd "$2"; shift 2; commit() { git add -A; git commit -q --allow-empty -m "Work on $*"; }; `+script,
		append([]string{checkout.Dir(f.api.ID), w.Directory}, args...)...)
}

func (f *fixture) inClone(script string, args ...string) string {
	f.t.Helper()
	return f.in(worktree.Worktree{Directory: checkout.Dir(f.api.ID)}, script, args...)
}

// assertNothingLeft looks for itself, with no help from the service.
func (f *fixture) assertNothingLeft() {
	f.t.Helper()
	assert.Empty(f.t, f.inClone(`git for-each-ref refs/heads/berth; ls -A .git/worktrees ../../worktrees 2>/dev/null | grep wt_ || :`))
	cards, err := f.Worktrees.List(f.t.Context(), f.Admin, f.Namespace, f.agent.ID)
	require.NoError(f.t, err)
	assert.Empty(f.t, cards)
}
