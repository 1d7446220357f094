package gitproxy_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/checkout"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
	"berth/web/api/apitest"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// fixture is a served Berth with one registered repository, "api".
type fixture struct {
	*webtest.Site
	t        *testing.T
	host     *gittest.Host
	upstream gittest.Repo
	api      repository.Repository
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	f := fixture{Site: webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}, Prefix: "/tools/agents"}), t: t, host: gittest.New(t)}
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

// post sends a request that git would not, with the Agent's token.
func (f fixture) post(a agent.Agent, service, body string) apitest.Reply {
	return f.as(a).With("Content-Type", "application/x-"+service+"-request").Do(http.MethodPost, "/"+service, body)
}

// as calls the proxy's routes for "api" with an Agent's token.
func (f fixture) as(a agent.Agent) apitest.Client {
	token, err := f.Agents.Token(f.t.Context(), a.ID)
	require.NoError(f.t, err)
	return apitest.New(f.t, checkout.Remote(f.URL, f.api.ID)).With("Authorization", "Bearer "+token)
}
