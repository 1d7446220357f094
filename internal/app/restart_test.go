package app_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/deletion"
	"berth/internal/harness/harnesstest"
)

// subject is an Agent and someone who may do anything to it.
type subject struct {
	Actor                access.Actor
	NamespaceID, AgentID string
}

func deploy(ctx context.Context, berth *app.App, s subject) error {
	_, err := berth.Deployments.Deploy(ctx, s.Actor, s.NamespaceID, s.AgentID)
	return err
}

func stop(ctx context.Context, berth *app.App, s subject) error {
	_, err := berth.Deployments.Stop(ctx, s.Actor, s.NamespaceID, s.AgentID)
	return err
}

func remove(ctx context.Context, berth *app.App, s subject) error {
	_, err := berth.Deletions.Request(ctx, s.Actor, s.NamespaceID, s.AgentID)
	return err
}

// moment is a time at which Berth ends, and what must follow from the next start.
type moment struct {
	deployed bool
	// request, if any, has been worked on as far as point.
	request func(context.Context, *app.App, subject) error
	point   apptest.Point
	then    func(t *testing.T, b *apptest.Berth, agentID string)
}

var moments = map[string]moment{
	"first deploy, with a directory": {request: deploy, point: apptest.BeforeSeed, then: runsOnceStopsAndGoes},
	"first deploy, with a process":   {request: deploy, point: apptest.AfterStart, then: runsOnceStopsAndGoes},
	"later deploy":                   {deployed: true, request: deploy, point: apptest.AfterStart, then: runsOnceStopsAndGoes},
	"running":                        {deployed: true, then: runsOnceStopsAndGoes},
	"stopping":                       {deployed: true, request: stop, point: apptest.BeforeStop, then: staysStopped},
	"deleting, with a process":       {deployed: true, request: remove, point: apptest.BeforeStop, then: goes},
	"deleting, with files trashed":   {deployed: true, request: remove, point: apptest.AfterTrash, then: goes},
}

func (m moment) reach(ctx context.Context, berth *app.App, driver *apptest.Interceptor, s subject) error {
	if m.deployed {
		if err := deployAndWait(ctx, berth, s); err != nil {
			return err
		}
	}
	if m.request == nil {
		return nil
	}
	arrived, _ := driver.Hold(m.point)
	if err := m.request(ctx, berth, s); err != nil {
		return err
	}
	<-arrived
	return nil
}

func runsOnceStopsAndGoes(t *testing.T, b *apptest.Berth, agentID string) {
	t.Helper()
	b.AwaitRunningOnce(agentID)
	assert.False(t, slices.ContainsFunc(harnesstest.Processes(t, agentID), harnesstest.Process.IsStubbornChild))
	assert.Zero(t, b.Count(`revisions WHERE status <> 'succeeded'`))
	assert.FileExists(t, b.AgentPath(agentID, "workspace", "IDENTITY.md"))

	b.StopAgent(agentID)
	assert.Len(t, b.Runtime.Launches(), 1)
	assert.Equal(t, deletion.Deleted, b.DeleteAgent(agentID).State)
	b.AssertVacated(agentID)
}

func staysStopped(t *testing.T, b *apptest.Berth, agentID string) {
	t.Helper()
	awaitStopped(t, b, agentID)
	assert.Empty(t, b.Runtime.Launches())
}

func awaitStopped(t *testing.T, b *apptest.Berth, agentID string) {
	t.Helper()
	b.Await(agentID, "its processes to end", func() bool { return len(harnesstest.Processes(t, agentID)) == 0 })
	b.AwaitStatus(agentID, agent.Stopped)
}

func goes(t *testing.T, b *apptest.Berth, agentID string) {
	t.Helper()
	assert.Equal(t, deletion.Deleted, b.AwaitDeletion(agentID).State)
	b.AssertVacated(agentID)
	assert.Empty(t, b.Runtime.Launches())
}

func TestWorkGoesOnAfterAGracefulStop(t *testing.T) {
	t.Parallel()
	for name, m := range moments {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			driver := new(apptest.Interceptor)
			first := apptest.New(t, apptest.Options{WithoutSchema: true, Adjust: driver.Install})
			s := subject{first.Admin, first.Namespace, first.Agent("Triage").ID}
			require.NoError(t, m.reach(t.Context(), first.App, driver, s))

			first.Shutdown()

			assert.Empty(t, harnesstest.Processes(t, s.AgentID))
			m.then(t, apptest.New(t, apptest.Options{WithoutSchema: true, DataDir: first.Installation.Dir}), s.AgentID)
		})
	}
}

func TestWorkGoesOnAfterBerthIsKilled(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a server process for each moment")
	}
	t.Parallel()
	for name, m := range moments {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := apptest.New(t, apptest.Options{WithoutSchema: true})
			s := subject{first.Admin, first.Namespace, first.Agent("Triage").ID}
			first.Shutdown()

			victim{DataDir: first.Installation.Dir, ProviderURL: first.Provider.URL, Moment: name, subject: s}.kill(t)

			m.then(t, apptest.New(t, apptest.Options{WithoutSchema: true, DataDir: first.Installation.Dir}), s.AgentID)
		})
	}
}
