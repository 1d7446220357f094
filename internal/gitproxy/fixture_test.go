package gitproxy_test

import (
	"testing"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/checkout"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// fixture is a served Berth with one registered repository, "api".
type fixture struct {
	*webtest.Site
	host     *gittest.Host
	upstream gittest.Repo
	api      repository.Repository
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	f := fixture{Site: webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}, Prefix: "/tools/agents"}), host: gittest.New(t)}
	f.upstream = f.host.Repo("api")
	f.api = f.Repository("api", f.upstream.URL)
	return f
}

// git runs a script in the Agent's clone of "api", where $own begins the names
// of its branches and commit makes one.
func (f fixture) git(a agent.Agent, script string) (output string, succeeded bool) {
	return f.TryShell(a.ID, `cd "$1"; own=$2; commit() { git commit -q --allow-empty -m "Work on $*"; }; `+script,
		checkout.Dir(f.api.ID), repository.BranchPrefix(a.ID))
}
