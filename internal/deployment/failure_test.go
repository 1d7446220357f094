package deployment_test

import (
	"context"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/connection"
	"berth/internal/deletion"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/harness/harnesstest"
)

// breakage is one way for a first deploy to fail.
type breakage struct {
	// cause breaks something, deploys, and mends it once the deploy has ended.
	cause   func(f *fixture) deployment.Version
	step    deployment.Step
	code    fault.Code
	field   string
	logLine string
}

func (f *fixture) deployUntil(mend func()) deployment.Version {
	defer mend()
	return f.Deploy(f.agent.ID)
}

func driverFails(at apptest.Point) func(*fixture) deployment.Version {
	return func(f *fixture) deployment.Version { return f.deployUntil(f.driver.Fail(at, errInjected)) }
}

func writeFails(event string) func(*fixture) deployment.Version {
	return func(f *fixture) deployment.Version { return f.deployUntil(f.FailWrites(event)) }
}

func configured(values string) func(*fixture) deployment.Version {
	return func(f *fixture) deployment.Version {
		f.UninstallRuntime() // Without it there is no schema to refuse the values.
		f.configure(json.RawMessage(values), nil)
		return f.deployUntil(func() { f.configure(apptest.Values(), nil) })
	}
}

var breakages = map[string]breakage{
	"permission withdrawn": {
		cause: func(f *fixture) deployment.Version { return f.AwaitVersion(f.agent.ID, f.requestAndLoseAccess().ID) },
		step:  deployment.StepAuthorize, code: fault.Forbidden,
	},
	"grant not written": {
		cause: writeFails("INSERT ON access_bindings"),
		step:  deployment.StepGrant, code: fault.Internal,
	},
	"install": {
		cause: func(f *fixture) deployment.Version {
			f.Runtime.FailInstall(fault.New(fault.DependencyUnavailable, "The registry is away"))
			return f.deployUntil(func() { f.Runtime.FailInstall(nil) })
		},
		step: deployment.StepInstall, code: fault.DependencyUnavailable,
	},
	"deferred schema check": {
		cause: configured(`{"agents":{"defaults":{"model":"openai/` + apptest.OpenAIModel() + `","timeoutSeconds":"soon"}}}`),
		step:  deployment.StepInstall, code: fault.InvalidRequest, field: "/configuration/values/agents/defaults/timeoutSeconds",
	},
	"place": {cause: driverFails(apptest.BeforePlace), step: deployment.StepWorkspace, code: fault.Internal},
	"seed":  {cause: driverFails(apptest.BeforeSeed), step: deployment.StepWorkspace, code: fault.Internal},
	"launch": {
		cause: func(f *fixture) deployment.Version {
			f.Runtime.FailLaunch(errInjected)
			return f.deployUntil(func() { f.Runtime.FailLaunch(nil) })
		},
		step: deployment.StepStart, code: fault.Internal,
	},
	"launch not recorded":  {cause: writeFails("INSERT ON launches"), step: deployment.StepStart, code: fault.Internal},
	"start":                {cause: driverFails(apptest.BeforeStart), step: deployment.StepStart, code: fault.Internal},
	"start with a process": {cause: driverFails(apptest.AfterStart), step: deployment.StepStart, code: fault.Internal},
	"exit before ready": {
		cause: func(f *fixture) deployment.Version {
			f.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "no such plugin"})
			return f.Deploy(f.agent.ID)
		},
		step: deployment.StepHealth, code: fault.DependencyUnavailable, logLine: "no such plugin",
	},
	"never ready": {
		cause: func(f *fixture) deployment.Version {
			usual := f.Deployments.ReadyTimeout
			f.Deployments.ReadyTimeout = time.Millisecond
			f.Runtime.BehaveOnce(harnesstest.Behavior{NeverReady: true})
			defer f.driver.At(apptest.AfterStart, f.untilListening)()
			return f.deployUntil(func() { f.Deployments.ReadyTimeout = usual })
		},
		step: deployment.StepHealth, code: fault.DependencyUnavailable, logLine: harnesstest.StartedLine,
	},
	"key rejected": {
		cause: func(f *fixture) deployment.Version {
			f.Runtime.BehaveOnce(harnesstest.Behavior{StubbornChild: true})
			f.replaceKey("sk-revoked-000111")
			return f.deployUntil(func() { f.replaceKey(apptest.Key) })
		},
		step: deployment.StepModel, code: fault.InvalidRequest, field: connection.KeyPath, logLine: harnesstest.StartedLine,
	},
	"unknown model": {
		cause: configured(`{"agents":{"defaults":{"model":"openai/no-such-model"}}}`),
		step:  deployment.StepModel, code: fault.InvalidRequest, field: connection.ModelPath, logLine: harnesstest.StartedLine,
	},
	"success not written": {
		cause: writeFails("DELETE ON initial_files"),
		step:  deployment.StepModel, code: fault.Internal, logLine: harnesstest.StartedLine,
	},
}

// untilListening polls, because a runtime that is never ready signals nothing.
func (f *fixture) untilListening(ctx context.Context) error {
	for range time.Tick(5 * time.Millisecond) {
		if conn, err := f.Driver.Dial(ctx, f.agent.ID); err == nil {
			return conn.Close()
		} else if ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

func (b breakage) assertFailsCleanly(t *testing.T, f *fixture) {
	t.Helper()
	version := b.cause(f)
	require.Equal(t, deployment.Failed, version.Status)
	assert.Equal(t, b.step, version.Step)
	assert.NotContains(t, faulttest.Require(t, version.Error, b.code, b.field), "injected")
	if b.logLine != "" {
		assert.Contains(t, version.LogTail, b.logLine)
	}
	f.AssertVacated(f.agent.ID, f.driver.Ports(f.agent.ID)...)
	assert.Empty(t, f.Trashed(f.agent.ID))

	failed := f.AwaitStatus(f.agent.ID, agent.Failed)
	assert.Equal(t, version.Error.Message, failed.Runtime.Reason)
	assert.Equal(t, agent.ShouldStop, failed.DesiredState)
	assert.True(t, failed.NeverDeployed())
}

func TestAFailedFirstDeployLeavesNothingAndCanBeRetriedOrReplaced(t *testing.T) {
	t.Parallel()
	for name, broken := range breakages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			broken.assertFailsCleanly(t, f)
			require.Nil(t, f.Deploy(f.agent.ID).Error)
			f.AwaitRunningOnce(f.agent.ID)

			f.agent = f.Agent("Second")
			broken.assertFailsCleanly(t, f)
			require.Equal(t, deletion.Deleted, f.DeleteAgent(f.agent.ID).State)
			_, err := f.Agents.Create(t.Context(), f.Admin, f.Namespace, agent.Input{
				Name:            "Second",
				ConfigurationID: f.Configuration(apptest.Values(), nil).ID,
				Options:         agent.Options{HarnessAuth: f.agent.HarnessAuth},
			})
			assert.NoError(t, err)
		})
	}
}

func TestAFailedLaterDeployReturnsToTheLastGoodVersion(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"permission withdrawn", "deferred schema check", "exit before ready", "unknown model"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := deployed(t)
			require.NoError(t, os.WriteFile(f.AgentPath(f.agent.ID, "workspace", "notes.md"), []byte("kept"), 0o600))

			require.Equal(t, deployment.Failed, breakages[name].cause(f).Status)

			assert.Equal(t, f.agent.ActiveRevisionID, f.AwaitRunningOnce(f.agent.ID).ActiveRevisionID)
			assert.Equal(t, "kept", f.Say(f.agent.ID, harnesstest.ShowFile("notes.md")).Reply)
			launches := f.Runtime.Launches()
			assert.JSONEq(t, string(apptest.Values()), string(launches[len(launches)-1].Values))
		})
	}
}

func TestARefusedDeployDoesNotStartAStoppedAgent(t *testing.T) {
	t.Parallel()
	f := deployed(t)
	f.StopAgent(f.agent.ID)

	f.AwaitVersion(f.agent.ID, f.requestAndLoseAccess().ID)

	a, err := f.Agents.Load(t.Context(), f.agent.ID)
	require.NoError(t, err)
	assert.Equal(t, agent.ShouldStop, a.DesiredState)
	assert.Len(t, f.Runtime.Launches(), 1)
}

func TestALastGoodVersionThatNeverGetsReadyIsFailedNotDeploying(t *testing.T) {
	t.Parallel()
	f := deployed(t)
	f.Deployments.ReadyTimeout = time.Millisecond
	f.Runtime.Behave(harnesstest.Behavior{NeverReady: true})

	require.Equal(t, deployment.Failed, f.Deploy(f.agent.ID).Status)

	assert.Contains(t, f.AwaitStatus(f.agent.ID, agent.Failed).Runtime.Reason, "health check")
}

func TestACleanUpThatFailsIsTriedAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(parts *app.Parts) { parts.Driver = &reluctant{Driver: parts.Driver} })
	f.replaceKey("sk-revoked-000111")

	require.Equal(t, deployment.Failed, f.Deploy(f.agent.ID).Status)

	f.Await(f.agent.ID, "the directory to go", func() bool {
		_, err := os.Stat(f.AgentPath(f.agent.ID))
		return os.IsNotExist(err)
	})
	f.AssertVacated(f.agent.ID, f.driver.Ports(f.agent.ID)...)
}

// reluctant fails its first Stop of a process that is ready.
type reluctant struct {
	compute.Driver
	refused bool
}

func (r *reluctant) Stop(ctx context.Context, agentID string) error {
	if !r.refused && r.Observe(agentID).Phase == compute.Ready {
		r.refused = true
		return errInjected
	}
	return r.Driver.Stop(ctx, agentID)
}

func TestADeployLeavesAForeignDirectoryAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	require.NoError(t, os.MkdirAll(f.AgentPath(f.agent.ID, "theirs"), 0o700))

	faulttest.Require(t, f.Deploy(f.agent.ID).Error, fault.AgentNotManaged)

	assert.DirExists(t, f.AgentPath(f.agent.ID, "theirs"))
}

func TestTheLogTailIsOnlyForThoseWhoMayReadLogs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	failed := breakages["exit before ready"].cause(f)
	require.NotEmpty(t, failed.LogTail)
	viewer := f.Actor("Viewer", access.Viewer, access.Namespace(f.Namespace))

	seen, err := f.Deployments.Version(t.Context(), viewer, f.Namespace, f.agent.ID, failed.ID)
	require.NoError(t, err)
	assert.Empty(t, seen.LogTail)
	_, err = f.Deployments.Logs(t.Context(), viewer, f.Namespace, f.agent.ID, "")
	faulttest.Require(t, err, fault.Forbidden)
}
