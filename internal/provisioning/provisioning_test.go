package provisioning_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/connection"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
	"berth/internal/provider"
	"berth/internal/provider/providertest"
	"berth/internal/provisioning"
)

func TestMain(m *testing.M) { apptest.Main(m) }

type fixture struct {
	*apptest.Berth
	t       *testing.T
	driver  *apptest.Interceptor
	request provisioning.Request
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	f := fixture{t: t, driver: new(apptest.Interceptor)}
	f.Berth = apptest.New(t, apptest.Options{WithoutSchema: true, Adjust: f.driver.Install})
	f.request = apptest.Request("Triage", apptest.Values(), agent.Through(f.Source("Key", provider.Target{Kind: provider.OpenAI}).ID))
	return f
}

func (f fixture) start(actor access.Actor) provisioning.Job {
	f.t.Helper()
	job, err := f.Provisionings.Start(f.t.Context(), actor, f.Namespace, f.request)
	require.NoError(f.t, err)
	return job
}

// startUpTo returns a job that is held at a point of its deploy.
func (f fixture) startUpTo(point apptest.Point) provisioning.Job {
	f.t.Helper()
	arrived, _ := f.driver.Hold(point)
	job := f.start(f.Admin)
	<-arrived
	job, err := f.Provisionings.Load(f.t.Context(), job.ID)
	require.NoError(f.t, err)
	return job
}

func TestAJobEndsWithARunningAgentThatHoldsOnlyItsSource(t *testing.T) {
	f := newFixture(t)

	job := f.Provision(f.request)

	require.Equal(t, deployment.Succeeded, job.Status, job.Error)
	a := f.AwaitRunningOnce(job.AgentID)
	assert.Equal(t, job.RevisionID, a.ActiveRevisionID)
	held, err := f.Access.Scopes(t.Context(), a.ServicePrincipalID)
	require.NoError(t, err)
	assert.Equal(t, []string{f.request.HarnessAuth.SourceID}, held)
}

func TestTheSameRequestGivesTheSameJobAndAnotherIsRefused(t *testing.T) {
	f := newFixture(t)
	first := f.Provision(f.request)

	assert.Equal(t, first, f.start(f.Admin))
	f.request.Name = "Other"
	_, err := f.Provisionings.Start(t.Context(), f.Admin, f.Namespace, f.request)

	assert.True(t, fault.Is(err, fault.ResourceConflict), err)
	assert.Equal(t, 1, f.Count("agents"))
}

func TestPreflightRefusesBeforeAJobIsQueued(t *testing.T) {
	f := newFixture(t)
	f.request.Name, f.request.RequestID = "", ""

	_, err := f.Provisionings.Start(t.Context(), f.Admin, f.Namespace, f.request)

	require.Len(t, fault.From(err).Details, 2)
	assert.Equal(t, "/requestId", fault.From(err).Details[0].Path)
	assert.Equal(t, "/name", fault.From(err).Details[1].Path)
	assert.Zero(t, f.Count("provisionings"))
}

func TestAFailureAtAnyStepLeavesNothingAndTheNameWorksAgain(t *testing.T) {
	t.Parallel()
	failDriver := func(point apptest.Point) func(fixture) func() {
		return func(f fixture) func() { return f.driver.Fail(point, errors.New("injected")) }
	}
	for name, inject := range map[string]func(fixture) (mend func()){
		"the Agent's write": func(f fixture) func() { return f.FailWrites("INSERT ON initial_files") },
		"the grants": func(f fixture) func() {
			return f.FailWrites("INSERT ON access_bindings WHEN new.role_id = 'role_agent_grant'")
		},
		"the version":   func(f fixture) func() { return f.FailWrites("INSERT ON revisions") },
		"the workspace": failDriver(apptest.BeforeSeed),
		"the start":     failDriver(apptest.AfterStart),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			mend := inject(f)

			job := f.Provision(f.request)

			assert.Equal(t, deployment.Failed, job.Status)
			assert.Empty(t, job.AgentID)
			assert.NotContains(t, job.Error.Message, "injected")
			f.AssertNoAgent()
			mend()
			f.request.RequestID = "again"
			assert.Equal(t, deployment.Succeeded, f.Provision(f.request).Status)
		})
	}
}

func TestARejectedKeyIsNamedAsTheCauseAndNeverRepeated(t *testing.T) {
	f := newFixture(t)
	f.Provider.Script(providertest.RepeatKey(http.StatusUnauthorized))

	job := f.Provision(f.request)

	require.Equal(t, deployment.Failed, job.Status)
	assert.Equal(t, connection.KeyPath, job.Error.Details[0].Path)
	assert.NotContains(t, fmt.Sprint(job, job.Error, f.Logs), apptest.Key)
	f.AssertNoAgent()
}

func TestTheRuntimesLastLinesOutliveTheAgent(t *testing.T) {
	f := newFixture(t)
	f.Runtime.Behave(harnesstest.Behavior{ExitAtStart: "no such setting"})

	job := f.Provision(f.request)

	assert.Contains(t, fmt.Sprint(job.LogTail), "no such setting")
	f.AssertNoAgent()
}

func TestLosingAccessStopsTheJobAndStillUndoesIt(t *testing.T) {
	t.Parallel()
	for name, event := range map[string]string{"in the queue": "AFTER INSERT ON provisionings", "before the deploy": "AFTER INSERT ON revisions"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			leaver := f.Actor("Leaver", access.Builder, access.Namespace(f.Namespace))
			f.Trigger(event, `DELETE FROM access_bindings WHERE subject_id = '`+leaver.ID+`'`)

			job := f.AwaitJob(f.start(leaver).ID)

			assert.Equal(t, fault.Forbidden, job.Error.Code)
			assert.Empty(t, f.Runtime.Launches())
			f.AssertNoAgent()
		})
	}
}

func TestStoppingOrDeletingTheAgentMeanwhileEndsWithNothing(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(fixture, string) (agent.Agent, error){
		"stop": func(f fixture, id string) (agent.Agent, error) {
			return f.Deployments.Stop(f.t.Context(), f.Admin, f.Namespace, id)
		},
		"delete": func(f fixture, id string) (agent.Agent, error) {
			return f.Deletions.Request(f.t.Context(), f.Admin, f.Namespace, id)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			job := f.startUpTo(apptest.AfterStart)

			_, err := interrupt(f, job.AgentID)

			require.NoError(t, err)
			assert.Equal(t, deployment.Failed, f.AwaitJob(job.ID).Status)
			f.AssertNoAgent()
		})
	}
}

func TestAnUndoThatIsBlockedSaysSoAndNamesTheAgent(t *testing.T) {
	f := newFixture(t)
	f.driver.Fail(apptest.BeforeTrash, errors.New("injected"))

	job := f.Provision(f.request)

	assert.Equal(t, deployment.Failed, job.Status)
	assert.Contains(t, job.Error.Details[1].Message, "could not be removed")
	f.AwaitStatus(job.AgentID, agent.DeletionBlocked)
}

func TestAJobIsShownToItsRequesterAndToAdministratorsAlone(t *testing.T) {
	f := newFixture(t)
	requester, other := f.Actor("Bo", access.Builder, access.Namespace(f.Namespace)), f.Actor("Cy", access.Builder, access.Namespace(f.Namespace))
	job := f.AwaitJob(f.start(requester).ID)

	_, ownErr := f.Provisionings.Get(t.Context(), requester, f.Namespace, job.ID)
	_, otherErr := f.Provisionings.Get(t.Context(), other, f.Namespace, job.ID)

	require.NoError(t, ownErr)
	assert.True(t, fault.Is(otherErr, fault.Forbidden), otherErr)
}

func TestAJobOutlastsAFullDisk(t *testing.T) {
	for name, event := range map[string]string{"as the Agent is written": "INSERT ON agents", "in its deploy": "INSERT ON launches"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			mend := f.FillDiskAt(event)
			job := f.start(f.Admin)
			f.AwaitLog("disk is full")

			mend()

			assert.Equal(t, deployment.Succeeded, f.AwaitJob(job.ID).Status)
		})
	}
}
