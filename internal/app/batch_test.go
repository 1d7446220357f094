package app_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/fleet"
)

// batchMoment is a time in a batch at which Berth is killed.
type batchMoment struct {
	action fleet.Action
	// points are reached one after the other.
	points []apptest.Point
}

var batchMoments = map[string]batchMoment{
	"redeploying the first": {fleet.Redeploy, []apptest.Point{apptest.AfterStart}},
	"redeploying the rest":  {fleet.Redeploy, []apptest.Point{apptest.AfterStart, apptest.BeforeStart}},
	"stopping them all":     {fleet.Stop, []apptest.Point{apptest.BeforeStop}},
}

func (m batchMoment) reach(ctx context.Context, berth *app.App, driver *apptest.Interceptor, v victim) error {
	if err := berth.Start(ctx); err != nil {
		return err
	}
	for _, id := range v.AgentIDs {
		if err := deployAndWait(ctx, berth, subject{v.Actor, v.NamespaceID, id}); err != nil {
			return err
		}
	}
	return pass(driver, m.points, func() error {
		_, err := berth.Fleet.Start(ctx, v.Actor, v.NamespaceID, fleet.Request{Action: m.action, AgentIDs: v.AgentIDs})
		return err
	})
}

func TestABatchThatIsKilledActsOnEachAgentOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a server process for each moment")
	}
	t.Parallel()
	for name, m := range batchMoments {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := apptest.New(t, apptest.Options{WithoutSchema: true})
			ids := []string{first.Agent("A").ID, first.Agent("B").ID, first.Agent("C").ID}
			first.Shutdown()

			victim{
				DataDir: first.Installation.Dir, ProviderURL: first.Provider.URL, Moment: name, AgentIDs: ids,
				subject: subject{Actor: first.Admin, NamespaceID: first.Namespace},
			}.kill(t)

			b := apptest.New(t, apptest.Options{WithoutSchema: true, DataDir: first.Installation.Dir})
			id, err := db.Get(t.Context(), b.DB, nil, db.Column[string], `SELECT id FROM batches`)
			require.NoError(t, err)
			var batch fleet.Batch
			b.Await(id, "the batch to end", func() bool {
				batch, err = b.Fleet.Get(t.Context(), b.Admin, b.Namespace, id)
				require.NoError(t, err)
				return batch.Status != fleet.Running
			})
			require.Equal(t, len(ids), batch.Items.Count(fleet.Done), batch.Summary())
			for _, item := range batch.Items {
				if m.action == fleet.Stop {
					// Berth may start an Agent again before the batch comes to it.
					awaitStopped(t, b, item.AgentID)
					assert.Equal(t, 1, b.Count(`audit_events WHERE action = 'stop' AND target_id = ?`, item.AgentID))
					continue
				}
				assert.Equal(t, item.RevisionID, b.AwaitRunningOnce(item.AgentID).ActiveRevisionID)
				assert.Equal(t, 2, b.Count(`revisions WHERE agent_id = ?`, item.AgentID))
			}
		})
	}
}
