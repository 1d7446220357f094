package fleet_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/fleet"
	"berth/internal/harness/harnesstest"
	"berth/internal/provisioning"
)

func TestRacingDeploysCannotPassTheRunningLimit(t *testing.T) {
	t.Parallel()
	f := open(t, "", app.Limits{RunningAgents: 2})
	ids := make([]string, 8)
	for i := range ids {
		ids[i] = f.Agent(fmt.Sprint("Agent ", i)).ID
	}
	refusals := make([]error, len(ids))
	var racers sync.WaitGroup
	for i, id := range ids {
		racers.Go(func() { _, refusals[i] = f.Deployments.Deploy(t.Context(), f.Admin, f.Namespace, id) })
	}
	racers.Wait()

	var won, lost []string
	for i, err := range refusals {
		if err == nil {
			won = append(won, f.AwaitStatus(ids[i], agent.Running).ID)
			continue
		}
		lost = append(lost, ids[i])
		assert.Equal(t, "This Namespace's limit on running Agents is 2, and it has 2. Stop 1 first, or ask an Installation admin to raise the limit",
			faulttest.Require(t, err, fault.ResourceConflict))
	}
	require.Len(t, won, 2)
	assert.Equal(t, 2, f.Count(`revisions`))

	assert.Nil(t, f.Deploy(won[0]).Error, "a redeploy needs no further place")
	f.StopAgent(won[1])
	assert.Nil(t, f.Deploy(lost[0]).Error)
}

func TestOnlyAnInstallationAdminSetsANamespacesOwnLimit(t *testing.T) {
	t.Parallel()
	f := open(t, "", app.Limits{RunningAgents: 5, Worktrees: 6, Sessions: 7})
	ids := f.running("A", "B")
	_, err := f.Fleet.SetRunningLimit(t.Context(), f.Actor("Ada", access.NamespaceAdmin, access.Namespace(f.Namespace)), f.Namespace, new(9))
	faulttest.Require(t, err, fault.Forbidden)
	_, err = f.Fleet.SetRunningLimit(t.Context(), f.Admin, f.Namespace, new(0))
	faulttest.Require(t, err, fault.InvalidRequest, fleet.RunningPath)

	limits, err := f.Fleet.SetRunningLimit(t.Context(), f.Admin, f.Namespace, new(1))
	require.NoError(t, err)
	assert.Equal(t, deployment.Room{Count: 2, Limit: 1, ServerLimit: 5, IsOwn: true}, limits.Running)
	assert.Equal(t, []int{6, 7}, []int{limits.Worktrees, limits.Sessions})
	assert.Equal(t, agent.Running, f.statusOf(ids[1]))
	require.ErrorContains(t, f.Deployments.RequireRoom(t.Context(), f.Namespace), "Stop 2 first")

	limits, err = f.Fleet.SetRunningLimit(t.Context(), f.Admin, f.Namespace, nil)
	require.NoError(t, err)
	assert.Equal(t, deployment.Room{Count: 2, Limit: 5, ServerLimit: 5}, limits.Running)
}

func TestAProvisioningThatTheLimitRefusesLeavesNothing(t *testing.T) {
	t.Parallel()
	f := open(t, "", app.Limits{RunningAgents: 2})
	key := f.RunningAgent("First").HarnessAuth
	request := provisioning.Request{
		RequestID: "one", Name: "Second", Options: agent.Options{HarnessAuth: key},
		Configuration: configuration.Input{Kind: configuration.KindAgent, Values: apptest.Values()},
	}
	holdings := func() []int {
		return []int{f.Count(`agents`), f.Count(`configurations`), f.Count(`principals`), f.Count(`access_bindings`), f.Count(`deletions`)}
	}
	before := holdings()

	// The last place goes between the request and its job.
	f.Trigger(`AFTER INSERT ON provisionings`, `UPDATE namespaces SET running_limit = 1`)
	job, err := f.Provisionings.Start(t.Context(), f.Admin, f.Namespace, request)
	require.NoError(t, err)
	f.Await(job.ID, "the job to end", func() bool {
		job, err = f.Provisionings.Load(t.Context(), job.ID)
		require.NoError(t, err)
		return job.Finished()
	})
	require.ErrorContains(t, job.Error, "limit on running Agents is 1")

	request.RequestID = "two"
	_, err = f.Provisionings.Start(t.Context(), f.Admin, f.Namespace, request)
	assert.Contains(t, faulttest.Require(t, err, fault.ResourceConflict), "limit on running Agents is 1")
	assert.Equal(t, before, holdings())
}

func TestAgentsEndWithBerthAndStartAgainAFewAtATime(t *testing.T) {
	t.Parallel()
	first := newFixture(t)
	ids := first.running("A", "B", "C", "D", "E")
	first.Shutdown()
	for _, id := range ids {
		require.Empty(t, harnesstest.Processes(t, id))
	}

	const atOnce = 2
	var begun atomic.Int32
	driver, bothThere := new(apptest.Interceptor), make(chan struct{})
	second := apptest.New(t, apptest.Options{WithoutSchema: true, DataDir: first.Installation.Dir, Adjust: func(parts *app.Parts) {
		// A lower limit keeps none from coming back.
		parts.Limits = app.Limits{Starting: atOnce, RunningAgents: 1}
		driver.Install(parts)
		driver.At(apptest.BeforeStart, func(context.Context) error {
			starting := begun.Add(1)
			if starting == atOnce {
				close(bothThere)
			}
			for _, id := range ids {
				if driver.Observe(id).Phase == compute.Ready {
					starting--
				}
			}
			assert.LessOrEqual(t, starting, int32(atOnce))
			<-bothThere
			return nil
		})
	}})

	for _, id := range ids {
		second.AwaitRunningOnce(id)
	}
	assert.EqualValues(t, len(ids), begun.Load())
}
