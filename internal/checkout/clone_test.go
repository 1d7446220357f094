package checkout_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/checkout"
	"berth/internal/deployment"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func newSite(t *testing.T, dataDir string) *webtest.Site {
	t.Helper()
	return webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true, DataDir: dataDir}})
}

func TestDeployClonesEachRepositoryWhateverItsDefaultBranch(t *testing.T) {
	t.Parallel()
	site, host := newSite(t, ""), gittest.New(t)
	old := host.Empty("old", "trunk")
	old.Commit("trunk", map[string]string{"NOTES": "Old"})
	trunk, empty := site.Repository("../x", old.URL+"/"), site.Repository("-rf", host.Empty("new", "start").URL)
	const name = `<b>&"\ 翻译助手.`
	a := site.RunningAgentWith(name, repository.Full, "../x", "-rf")

	assert.Equal(t, "trunk\nOld", site.Shell(a.ID, `cd "$1"; git branch --show-current; cat NOTES`, checkout.Dir(trunk.ID)))
	assert.Equal(t, "start\n"+name+" (Berth Agent)",
		site.Shell(a.ID, `cd "$1"; git commit -q --allow-empty -m First; git push -q; git branch --show-current; git config user.name`, checkout.Dir(empty.ID)))
	index := site.Shell(a.ID, `cat repos/README.md`)
	assert.Contains(t, index, "- ../x (127.0.0.1")
	assert.Contains(t, index, checkout.Dir(trunk.ID))
	assert.Contains(t, index, repository.BranchPrefix(a.ID))
}

func TestACloneThatAKilledGitLeftLockedStaysInItsPlace(t *testing.T) {
	t.Parallel()
	site := newSite(t, "")
	dir := checkout.Dir(site.Repository("api", gittest.New(t).Repo("api").URL).ID)
	a := site.RunningAgentWith("Triage", repository.Read, "api")
	site.Shell(a.ID, `cd "$1"; echo Unsaved >README.md; touch .git/config.lock`, dir)

	require.Nil(t, site.Deploy(a.ID).Error)

	assert.Equal(t, "Unsaved", site.Shell(a.ID, `cat "$1/README.md"`, dir))
}

func TestARedeployKeepsLocalWorkAndNeedsNoHost(t *testing.T) {
	t.Parallel()
	site, host := newSite(t, ""), gittest.New(t)
	dir := checkout.Dir(site.Repository("api", host.Repo("api").URL).ID)
	a := site.RunningAgentWith("Triage", repository.Read, "api")
	site.Shell(a.ID, `cd "$1"; git commit -q --allow-empty -m Unpushed; echo Unsaved >README.md; git config --global core.editor vi`, dir)

	mend := host.Fail(http.StatusBadGateway)
	require.Nil(t, site.Deploy(a.ID).Error)
	const work = `cd "$1"; git log -1 --format=%s; cat README.md; git config core.editor`
	assert.Equal(t, "Unpushed\nUnsaved\nvi", site.Shell(a.ID, work, dir))

	// The next Berth has another address.
	site.Shutdown()
	mend()
	site = newSite(t, site.Installation.Dir)
	site.AwaitStatus(a.ID, agent.Running)
	assert.Equal(t, "Unpushed\nUnsaved\nvi", site.Shell(a.ID, work+`; git fetch -q`, dir))

	site.Shell(a.ID, `rm -rf "$1/.git"`, dir)
	require.Nil(t, site.Deploy(a.ID).Error)
	assert.Equal(t, "# api\nUnsaved", site.Shell(a.ID, `cat "$1/README.md" "$1".kept-*/*/README.md`, dir), "a wrecked clone is moved aside")
}

func TestAFailedCloneLeavesNothingHalfMadeAndTheRetryWorks(t *testing.T) {
	t.Parallel()
	site, host := newSite(t, ""), gittest.New(t)
	api, docs := site.Repository("api", host.Repo("api").URL), site.Repository("docs", host.Repo("docs").URL)
	a := site.Agent("Triage")
	site.SetRepositories(a.ID, repository.Read, "api")

	mend := host.Fail(http.StatusUnauthorized)
	failed := site.Deploy(a.ID)
	require.NotNil(t, failed.Error)
	assert.Equal(t, deployment.StepWorkspace, failed.Step)
	assert.Equal(t, "“api” could not be cloned: The repository's host rejected its token. Replace the Secret's value, or choose another", failed.Error.Message)
	assert.Equal(t, repository.AccessPath, failed.Error.Details[0].Path)
	assert.Empty(t, site.Runtime.Launches())
	site.AssertVacated(a.ID)
	assert.Zero(t, site.Count(`agent_tokens`))
	mend()
	require.Nil(t, site.Deploy(a.ID).Error)

	// This time the pack breaks off, while the Agent runs.
	site.SetRepositories(a.ID, repository.Read, "api", "docs")
	mend = host.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			panic(http.ErrAbortHandler)
		}
		host.Serve(w, r)
	})
	require.NotNil(t, site.Deploy(a.ID).Error)
	site.AwaitStatus(a.ID, agent.Running)
	entries, err := os.ReadDir(site.InWorkspace(a.ID, "repos"))
	require.NoError(t, err)
	require.Len(t, entries, 2)
	assert.Equal(t, []string{"README.md", api.ID}, []string{entries[0].Name(), entries[1].Name()})
	mend()
	site.Shell(a.ID, `git -C "$1" fetch -q`, checkout.Dir(api.ID))
	require.Nil(t, site.Deploy(a.ID).Error)
	assert.FileExists(t, filepath.Join(site.InWorkspace(a.ID, checkout.Dir(docs.ID)), "README.md"))
}

func TestADeploySaysWhatItIsCloningAndCanBeStoppedThere(t *testing.T) {
	t.Parallel()
	site, host := newSite(t, ""), gittest.New(t)
	site.Repository("api", host.Repo("api").URL)
	a := site.Agent("Triage")
	site.SetRepositories(a.ID, repository.Read, "api")
	host.Intercept(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })

	version, err := site.Deployments.Deploy(t.Context(), site.Admin, site.Namespace, a.ID)
	require.NoError(t, err)
	site.Await(a.ID, "the clone to show", func() bool {
		version, err = site.Deployments.Find(t.Context(), a.ID, version.ID)
		require.NoError(t, err)
		return version.Activity == "Cloning “api”"
	})
	_, err = site.Deployments.Stop(t.Context(), site.Admin, site.Namespace, a.ID)
	require.NoError(t, err)
	site.Await(a.ID, "its directory to go", func() bool {
		_, err := os.Stat(site.AgentPath(a.ID))
		return os.IsNotExist(err)
	})
	assert.Empty(t, site.Runtime.Launches())
}
