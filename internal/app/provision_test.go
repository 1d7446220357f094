package app_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/provider"
)

// provisioningMoment is a time in a provisioning at which Berth is killed.
type provisioningMoment struct {
	// points are reached one after the other. With none, the job never begins.
	points []apptest.Point
	// rejected means that the provider turns the key down, so that the job undoes itself.
	rejected bool
}

var provisioningMoments = map[string]provisioningMoment{
	"queued":                       {},
	"writing the Agent":            {points: []apptest.Point{apptest.BeforeObserve}},
	"with an Agent and grants":     {points: []apptest.Point{apptest.BeforePlace}},
	"with a directory":             {points: []apptest.Point{apptest.BeforeSeed}},
	"with a workspace":             {points: []apptest.Point{apptest.BeforeStart}},
	"with a process":               {points: []apptest.Point{apptest.AfterStart}},
	"failed, with a process":       {points: []apptest.Point{apptest.AfterStart, apptest.BeforeStop}, rejected: true},
	"about to undo":                {points: []apptest.Point{apptest.BeforeInspect}, rejected: true},
	"undoing, with access revoked": {points: []apptest.Point{apptest.BeforeInspect, apptest.BeforeStop}, rejected: true},
	"undoing, with files trashed":  {points: []apptest.Point{apptest.BeforeInspect, apptest.AfterTrash}, rejected: true},
	"undone but for the trash":     {points: []apptest.Point{apptest.BeforeInspect, apptest.BeforePurge}, rejected: true},
}

func (m provisioningMoment) reach(ctx context.Context, berth *app.App, driver *apptest.Interceptor, v victim) error {
	// Queued before any job can run, so that the first moment is certain.
	if _, err := berth.Provisionings.Start(ctx, v.Actor, v.NamespaceID, apptest.Request("Triage", apptest.Values(), agent.Through(v.SourceID))); err != nil {
		return err
	}
	return pass(driver, m.points, func() error { return berth.Start(ctx) })
}

func TestAProvisioningThatIsKilledEndsWithOneRunningAgentOrWithNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a server process for each moment")
	}
	t.Parallel()
	for name, m := range provisioningMoments {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := apptest.New(t, apptest.Options{WithoutSchema: true})
			source := first.Source("Key", provider.Target{Kind: provider.OpenAI})
			if m.rejected {
				first.Provider.SetKey("another")
			}
			first.Shutdown()

			victim{
				DataDir: first.Installation.Dir, ProviderURL: first.Provider.URL, Moment: name, SourceID: source.ID,
				subject: subject{Actor: first.Admin, NamespaceID: first.Namespace},
			}.kill(t)

			b := apptest.New(t, apptest.Options{WithoutSchema: true, DataDir: first.Installation.Dir, Adjust: func(parts *app.Parts) {
				parts.Providers = first.Providers
			}})
			id, err := db.Get(t.Context(), b.DB, nil, db.Column[string], `SELECT id FROM provisionings`)
			require.NoError(t, err)
			job := b.AwaitJob(id)
			if m.rejected {
				assert.Equal(t, deployment.Failed, job.Status)
				b.AssertNoAgent()
				return
			}
			require.Equal(t, deployment.Succeeded, job.Status, job.Error)
			assert.Equal(t, 1, b.Count("agents"))
			assert.Equal(t, 1, b.Count("configurations"))
			runsOnceStopsAndGoes(t, b, job.AgentID)
		})
	}
}
