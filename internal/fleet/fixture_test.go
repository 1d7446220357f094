package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/fleet"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// fixture is a Berth whose driver can be interfered with.
type fixture struct {
	*apptest.Berth
	t      *testing.T
	driver *apptest.Interceptor
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	return open(t, "", app.Limits{})
}

func open(t *testing.T, dataDir string, limits app.Limits) fixture {
	t.Helper()
	f := fixture{t: t, driver: new(apptest.Interceptor)}
	f.Berth = apptest.New(t, apptest.Options{WithoutSchema: true, DataDir: dataDir, Adjust: func(parts *app.Parts) {
		f.driver.Install(parts)
		parts.Limits = limits
	}})
	return f
}

// running returns the IDs of new Agents that run.
func (f fixture) running(names ...string) (ids []string) {
	f.t.Helper()
	for _, name := range names {
		ids = append(ids, f.RunningAgent(name).ID)
	}
	return ids
}

func (f fixture) start(actor access.Actor, r fleet.Request) fleet.Batch {
	f.t.Helper()
	b, err := f.Fleet.Start(f.t.Context(), actor, f.Namespace, r)
	require.NoError(f.t, err)
	return b
}

func (f fixture) get(id string) fleet.Batch {
	f.t.Helper()
	b, err := f.Fleet.Get(f.t.Context(), f.Admin, f.Namespace, id)
	require.NoError(f.t, err)
	return b
}

func (f fixture) await(b fleet.Batch) fleet.Batch {
	f.t.Helper()
	f.Await(b.ID, "the batch to end", func() bool {
		b = f.get(b.ID)
		return b.Status != fleet.Running
	})
	return b
}

func (f fixture) statusOf(id string) agent.Status {
	f.t.Helper()
	a, err := f.Agents.Load(f.t.Context(), id)
	require.NoError(f.t, err)
	return a.Runtime.Status
}

func (f fixture) give(actor access.Actor, role access.Role, agentIDs ...string) {
	f.t.Helper()
	for _, id := range agentIDs {
		require.NoError(f.t, f.Access.Bind(f.t.Context(), actor.ID, role, access.Agent(f.Namespace, id)))
	}
}

func outcomes(items fleet.Items) (all []fleet.Outcome) {
	for _, item := range items {
		all = append(all, item.Outcome)
	}
	return all
}
