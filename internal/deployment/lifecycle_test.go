package deployment_test

import (
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/harness/harnesstest"
	"berth/internal/provider/providertest"
	"berth/internal/workspace"
)

func TestAProviderThatIsAwayLeavesAWarningUntilCheckedAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Provider.Script(providertest.Status(http.StatusServiceUnavailable))

	version := f.Deploy(f.agent.ID)
	require.Equal(t, deployment.Succeeded, version.Status)
	require.Len(t, version.Warnings, 1)
	f.AwaitRunningOnce(f.agent.ID)

	_, err := f.Deployments.CheckModel(t.Context(), f.Admin, f.Namespace, f.agent.ID)
	require.NoError(t, err)
	assert.Empty(t, f.AwaitVersion(f.agent.ID, version.ID).Warnings)
}

func TestInitialFilesAreWrittenOnceAndNeverOverwritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	edit := agent.Patch{InitialFiles: workspace.Files{"IDENTITY.md": "\uFEFFI am Owl\r\n", "USER.md": ""}}
	_, err := f.Agents.Update(t.Context(), f.Admin, f.Namespace, f.agent.ID, edit)
	require.NoError(t, err)
	read := func(name string) string { return f.Say(f.agent.ID, harnesstest.ShowFile(name)).Reply }

	require.Nil(t, f.Deploy(f.agent.ID).Error)
	assert.Equal(t, "I am Owl\n", read("IDENTITY.md"))
	assert.Equal(t, workspace.Defaults()["SOUL.md"], read("SOUL.md"))
	assert.FileExists(t, f.AgentPath(f.agent.ID, "workspace", "USER.md"))

	require.NoError(t, os.WriteFile(f.AgentPath(f.agent.ID, "workspace", "IDENTITY.md"), []byte("I am Wren"), 0o600))
	require.NoError(t, os.Remove(f.AgentPath(f.agent.ID, "workspace", "SOUL.md")))
	require.Nil(t, f.Deploy(f.agent.ID).Error)
	assert.Equal(t, "I am Wren", read("IDENTITY.md"))
	assert.NoFileExists(t, f.AgentPath(f.agent.ID, "workspace", "SOUL.md"))

	_, err = f.Agents.Update(t.Context(), f.Admin, f.Namespace, f.agent.ID, edit)
	faulttest.Require(t, err, fault.ResourceConflict)
}

func TestStoppingDuringAFirstDeployCancelsItAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, point := range []apptest.Point{apptest.BeforeSeed, apptest.BeforeStart, apptest.AfterStart} {
		t.Run(string(point), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			arrived, release := f.driver.Hold(point)
			version := f.request(f.Admin)
			<-arrived

			_, err := f.Deployments.Stop(t.Context(), f.Admin, f.Namespace, f.agent.ID)
			require.NoError(t, err)

			assert.True(t, f.AwaitVersion(f.agent.ID, version.ID).Canceled)
			f.Await(f.agent.ID, "the directory to go", func() bool {
				_, err := os.Stat(f.AgentPath(f.agent.ID))
				return os.IsNotExist(err)
			})
			f.AwaitStatus(f.agent.ID, agent.NotDeployed)
			f.AssertVacated(f.agent.ID, f.driver.Ports(f.agent.ID)...)

			release()
			assert.Nil(t, f.Deploy(f.agent.ID).Error)
		})
	}
}

func TestStoppingDuringALaterDeployKeepsTheActiveVersionAndItsFiles(t *testing.T) {
	t.Parallel()
	f := deployed(t)
	modelCall := providertest.Hang()
	f.Provider.Script(modelCall)
	f.request(f.Admin)
	<-modelCall.Arrived()

	f.StopAgent(f.agent.ID)

	assert.Equal(t, f.agent.ActiveRevisionID, f.AwaitStatus(f.agent.ID, agent.Stopped).ActiveRevisionID)
	assert.Empty(t, harnesstest.Processes(t, f.agent.ID))
	assert.FileExists(t, f.AgentPath(f.agent.ID, "workspace", "IDENTITY.md"))
}

func TestDeploysAskedForAtOnceMakeOneVersion(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	_, release := f.driver.Hold(apptest.BeforeStart)
	versions := make([]deployment.Version, 8)
	var requests sync.WaitGroup
	for i := range versions {
		requests.Go(func() {
			var err error
			versions[i], err = f.Deployments.Deploy(t.Context(), f.Admin, f.Namespace, f.agent.ID)
			assert.NoError(t, err)
		})
	}
	requests.Wait()
	for _, version := range versions {
		assert.Equal(t, versions[0].ID, version.ID)
	}

	f.bind("NOTES_TOKEN", f.Secret("Notes", "notes-token-1").ID)
	_, err := f.Deployments.Deploy(t.Context(), f.Admin, f.Namespace, f.agent.ID)
	faulttest.Require(t, err, fault.ResourceConflict)

	release()
	undeployed, err := f.Deployments.Undeployed(t.Context(), f.AwaitRunningOnce(f.agent.ID))
	require.NoError(t, err)
	assert.True(t, undeployed)
	assert.Equal(t, 1, f.Count(`revisions`))
}

func TestVersionsArePagedNewestFirst(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.driver.Hold(apptest.BeforePlace)
	for range 11 {
		f.request(f.Admin)
		_, err := f.Deployments.Stop(t.Context(), f.Admin, f.Namespace, f.agent.ID)
		require.NoError(t, err)
	}

	var numbers []int
	for r, more := (db.Range{Limit: 2}), true; more; {
		page, err := f.Deployments.Versions(t.Context(), f.Admin, f.Namespace, f.agent.ID, r)
		require.NoError(t, err)
		for _, version := range page.Items {
			numbers = append(numbers, version.Number)
		}
		r.Cursor, more = page.Next, page.Next != ""
	}
	assert.Equal(t, []int{11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1}, numbers)
}

func TestACrashedRuntimeRestartsUntilThatBecomesALoop(t *testing.T) {
	t.Parallel()
	f := deployed(t)

	a := f.Crash(f.agent.ID)
	require.Equal(t, agent.Running, a.Runtime.Status)
	f.AwaitRunningOnce(f.agent.ID)

	for a.Runtime.Status == agent.Running {
		a = f.Crash(f.agent.ID)
	}
	assert.Contains(t, a.Runtime.Reason, "exited with status 70")
	assert.Empty(t, harnesstest.Processes(t, f.agent.ID))
	logs, err := f.Deployments.Logs(t.Context(), f.Admin, f.Namespace, f.agent.ID, "")
	require.NoError(t, err)
	assert.Contains(t, logs.Lines, harnesstest.CrashLine)

	require.Nil(t, f.Deploy(f.agent.ID).Error)
	f.AwaitRunningOnce(f.agent.ID)
}

func TestAChoreStartsAnAgentThatTheDriverHasLost(t *testing.T) {
	t.Parallel()
	f := deployed(t)

	require.NoError(t, f.Driver.Stop(t.Context(), f.agent.ID))

	require.Eventually(t, func() bool {
		// The chore's last run is queued again, in place of a minute's wait for the next.
		f.Exec(`UPDATE river_job SET state = 'available', finalized_at = NULL WHERE args ->> 'work' = 'revive' AND state = 'completed'`)
		return f.Driver.Observe(f.agent.ID).Phase == compute.Ready
	}, time.Minute, 20*time.Millisecond)
}
