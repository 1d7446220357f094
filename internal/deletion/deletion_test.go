package deletion_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/harness/harnesstest"
	"berth/internal/naming"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func start(t *testing.T) (*apptest.Berth, *apptest.Interceptor) {
	t.Helper()
	driver := new(apptest.Interceptor)
	return apptest.New(t, apptest.Options{WithoutSchema: true, Adjust: driver.Install}), driver
}

func TestAccessGoesFirstThenEveryProcessThenTheFiles(t *testing.T) {
	t.Parallel()
	b, driver := start(t)
	bystander := b.RunningAgent("Bystander")
	b.Runtime.Behave(harnesstest.Behavior{IgnoreSIGTERM: true, StubbornChild: true})
	a := b.RunningAgent("Triage")
	stopping, stop := driver.Hold(apptest.BeforeStop)
	trashing, trash := driver.Hold(apptest.BeforeTrash)

	_, err := b.Deletions.Request(t.Context(), b.Admin, b.Namespace, a.ID)
	require.NoError(t, err)

	<-stopping
	assert.Zero(t, b.Count(`access_bindings WHERE subject_id = ?`, a.ServicePrincipalID))
	assert.Zero(t, b.Count(`launches WHERE agent_id = ?`, a.ID))
	assert.True(t, slices.ContainsFunc(harnesstest.Processes(t, a.ID), harnesstest.Process.IsStubbornChild))
	stop()

	<-trashing
	assert.Empty(t, harnesstest.Processes(t, a.ID))
	assert.DirExists(t, b.AgentPath(a.ID))
	trash()

	require.Equal(t, deletion.Deleted, b.AwaitDeletion(a.ID).State)
	b.AssertVacated(a.ID, driver.Ports(a.ID)...)
	require.Len(t, b.Trashed(a.ID), 1)
	assert.FileExists(t, filepath.Join(b.Trashed(a.ID)[0], "workspace", "IDENTITY.md"))
	b.AwaitRunningOnce(bystander.ID)
}

func TestAFailedStepSaysWhatRemainsAndARetryFinishes(t *testing.T) {
	t.Parallel()
	injected := errors.New("injected fault")
	type breaker func(*apptest.Berth, *apptest.Interceptor) (mend func())
	driverFails := func(at apptest.Point) breaker {
		return func(_ *apptest.Berth, driver *apptest.Interceptor) func() { return driver.Fail(at, injected) }
	}
	writeFails := func(event string) breaker {
		return func(b *apptest.Berth, _ *apptest.Interceptor) func() { return b.FailWrites(event) }
	}
	for name, c := range map[string]struct {
		breaker
		step    deletion.Step
		remains string
	}{
		"revoke":     {writeFails("DELETE ON access_bindings"), deletion.StepRevoke, "process "},
		"stop":       {driverFails(apptest.BeforeStop), deletion.StepStop, "process "},
		"trash":      {driverFails(apptest.BeforeTrash), deletion.StepTrash, "directory "},
		"inspect":    {driverFails(apptest.BeforeInspect), deletion.StepVerify, "could not inspect"},
		"last write": {writeFails("DELETE ON configurations"), deletion.StepVerify, "record"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, driver := start(t)
			a := b.RunningAgent("Triage")
			mend := c.breaker(b, driver)

			failed := b.DeleteAgent(a.ID)

			require.Equal(t, deletion.Failed, failed.State)
			assert.Equal(t, c.step, failed.Step)
			assert.Contains(t, failed.Remaining[0], c.remains)
			assert.Equal(t, "Berth's record of the Agent", failed.Remaining[len(failed.Remaining)-1])
			assert.NotEmpty(t, failed.Failure)
			assert.NotContains(t, failed.Failure, "injected")
			assert.Contains(t, b.Logs.String(), "injected")
			b.AwaitStatus(a.ID, agent.DeletionBlocked)
			_, err := b.Deployments.Deploy(t.Context(), b.Admin, b.Namespace, a.ID)
			faulttest.Require(t, err, fault.AgentDeleting)

			mend()
			finished := b.DeleteAgent(a.ID)
			assert.Equal(t, deletion.Deleted, finished.State)
			assert.Empty(t, finished.Remaining)
			b.AssertVacated(a.ID, driver.Ports(a.ID)...)
		})
	}
}

func TestDeletedIsNotReportedWhileTheDirectoryIsStillThere(t *testing.T) {
	t.Parallel()
	b, driver := start(t)
	a := b.RunningAgent("Triage")
	driver.At(apptest.AfterTrash, func(context.Context) error { return os.Rename(b.Trashed(a.ID)[0], b.AgentPath(a.ID)) })

	record := b.DeleteAgent(a.ID)

	assert.Equal(t, deletion.Failed, record.State)
	assert.Equal(t, deletion.StepVerify, record.Step)
	assert.Contains(t, record.Remaining[0], a.ID)
}

func TestTheJobAuthorizesTheRequesterAgain(t *testing.T) {
	t.Parallel()
	b, _ := start(t)
	a := b.Agent("Triage")
	owner := b.Actor("Leaver", access.Owner, access.Agent(b.Namespace, a.ID))
	remove := b.Trigger(`AFTER INSERT ON deletions`, `DELETE FROM access_bindings WHERE subject_id = new.requested_by`)

	_, err := b.Deletions.Request(t.Context(), owner, b.Namespace, a.ID)
	require.NoError(t, err)

	assert.Contains(t, b.AwaitDeletion(a.ID).Failure, "permission “delete”")
	remove()
	assert.Equal(t, deletion.Deleted, b.DeleteAgent(a.ID).State)
}

func TestAForeignDirectoryIsLeftUntouched(t *testing.T) {
	t.Parallel()
	b, _ := start(t)
	a := b.Agent("Triage")
	theirs := b.AgentPath(a.ID, "thesis.txt")
	require.NoError(t, os.MkdirAll(b.AgentPath(a.ID), 0o700))
	require.NoError(t, os.WriteFile(theirs, []byte("only copy"), 0o600))

	_, err := b.Deletions.Request(t.Context(), b.Admin, b.Namespace, a.ID)

	faulttest.Require(t, err, fault.AgentNotManaged)
	b.AwaitStatus(a.ID, agent.NotDeployed)
	content, err := os.ReadFile(theirs)
	require.NoError(t, err)
	assert.Equal(t, "only copy", string(content))
}

func TestADirectoryRemovedByHandCountsAsDone(t *testing.T) {
	t.Parallel()
	b, driver := start(t)
	a := b.RunningAgent("Triage")
	require.NoError(t, os.RemoveAll(b.AgentPath(a.ID)))

	assert.Equal(t, deletion.Deleted, b.DeleteAgent(a.ID).State)

	b.AssertVacated(a.ID, driver.Ports(a.ID)...)
}

func TestADeletionOvertakesADeployAndOthersJoinIt(t *testing.T) {
	t.Parallel()
	b, driver := start(t)
	a := b.Agent("Triage")
	started, _ := driver.Hold(apptest.AfterStart)
	_, err := b.Deployments.Deploy(t.Context(), b.Admin, b.Namespace, a.ID)
	require.NoError(t, err)
	<-started
	_, finish := driver.Hold(apptest.BeforeTrash)

	var requests sync.WaitGroup
	for range 4 {
		requests.Go(func() {
			marked, err := b.Deletions.Request(t.Context(), b.Admin, b.Namespace, a.ID)
			assert.Equal(t, agent.Deleting, marked.Runtime.Status, err)
		})
	}
	requests.Wait()
	_, deployErr := b.Deployments.Deploy(t.Context(), b.Admin, b.Namespace, a.ID)
	_, stopErr := b.Deployments.Stop(t.Context(), b.Admin, b.Namespace, a.ID)
	_, checkErr := b.Deployments.CheckModel(t.Context(), b.Admin, b.Namespace, a.ID)
	_, editErr := b.Agents.Update(t.Context(), b.Admin, b.Namespace, a.ID, agent.Patch{Name: new("Other")})
	_, chatErr := b.Chats.Send(t.Context(), b.Admin, b.Namespace, a.ID, chat.Input{Message: "hello"})
	for _, err := range []error{deployErr, stopErr, checkErr, editErr, chatErr} {
		faulttest.Require(t, err, fault.AgentDeleting)
	}
	finish()

	require.Equal(t, deletion.Deleted, b.AwaitDeletion(a.ID).State)
	b.AssertVacated(a.ID, driver.Ports(a.ID)...)
	assert.Equal(t, 1, b.Count(`river_job WHERE args ->> 'work' = 'delete'`))
	_, err = b.Deletions.Request(t.Context(), b.Admin, b.Namespace, a.ID)
	faulttest.Require(t, err, fault.NotFound)
}

func TestTheNameIsFreeAtOnceAndOnlySecretsOutliveTheAgent(t *testing.T) {
	t.Parallel()
	b, _ := start(t)
	old := b.RunningAgent("Triage")
	b.Actor("Operator", access.Operator, access.Agent(b.Namespace, old.ID))
	b.Say(old.ID, "remember this")
	require.NoError(t, os.WriteFile(b.AgentPath(old.ID, "workspace", "memory.md"), []byte("private"), 0o600))

	require.Equal(t, deletion.Deleted, b.DeleteAgent(old.ID).State)

	for _, table := range []string{"agents", "configurations", "revisions", "chat_turns", "launches", "access_bindings WHERE namespace_id IS NOT NULL"} {
		assert.Zero(t, b.Count(table), table)
	}
	assert.Zero(t, b.Count(`principals WHERE id = ?`, old.ServicePrincipalID))
	successor, err := b.Agents.Create(t.Context(), b.Admin, b.Namespace, agent.Input{
		Name:            "Triage",
		ConfigurationID: b.Configuration(apptest.Values(), nil).ID,
		Options:         agent.Options{HarnessAuth: old.HarnessAuth},
	})
	require.NoError(t, err)
	assert.Equal(t, 1, b.Deploy(successor.ID).Number)
	assert.Equal(t, chat.Failed, b.Say(successor.ID, harnesstest.ShowFile("memory.md")).State)
}

func TestASharedConfigurationStays(t *testing.T) {
	t.Parallel()
	b, _ := start(t)
	a := b.Agent("Triage")
	_, err := b.Agents.Create(t.Context(), b.Admin, b.Namespace, agent.Input{Name: "Twin", ConfigurationID: a.ConfigurationID})
	require.NoError(t, err)

	require.Equal(t, deletion.Deleted, b.DeleteAgent(a.ID).State)

	_, err = b.Configurations.Get(t.Context(), b.Admin, b.Namespace, a.ConfigurationID)
	assert.NoError(t, err)
}

func TestTheOutcomeIsForTheRequesterAndReadersOnly(t *testing.T) {
	t.Parallel()
	b, _ := start(t)
	a := b.Agent("Triage")
	owner := b.Actor("Owner", access.Owner, access.Agent(b.Namespace, a.ID))
	_, err := b.Deletions.Request(t.Context(), owner, b.Namespace, a.ID)
	require.NoError(t, err)
	b.AwaitDeletion(a.ID)

	record, err := b.Deletions.Status(t.Context(), owner, b.Namespace, a.ID)
	require.NoError(t, err)
	assert.Equal(t, deletion.Deleted, record.State)
	_, err = b.Deletions.Status(t.Context(), b.Nobody("Stranger"), b.Namespace, a.ID)
	faulttest.Require(t, err, fault.Forbidden)
	_, err = b.Deletions.Status(t.Context(), b.Admin, b.Namespace, naming.NewID("agt"))
	faulttest.Require(t, err, fault.NotFound)
}
