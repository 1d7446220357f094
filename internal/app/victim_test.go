package app_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/compute/local"
	"berth/internal/harness/harnesstest"
	"berth/internal/installation"
	"berth/internal/live"
	"berth/internal/outbound"
	"berth/internal/provider"
)

const (
	victimRole  = "berth-to-be-killed"
	reachedLine = "reached\n"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == victimRole {
		fmt.Fprintln(os.Stderr, serveUntilKilled(context.Background(), os.Args[2]))
		os.Exit(1)
	}
	apptest.Main(m)
}

// victim tells a Berth in another process what to be doing when it is killed.
type victim struct {
	DataDir, ProviderURL, Moment, SourceID, WorktreeID string
	AgentIDs                                           []string
	subject
}

// kill runs the victim, waits until it reaches its moment, and sends it SIGKILL.
func (v victim) kill(t *testing.T) {
	t.Helper()
	orders, err := json.Marshal(v)
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	server := exec.CommandContext(t.Context(), self, victimRole, string(orders))
	server.Stderr = t.Output()
	lifeline, err := server.StdinPipe()
	require.NoError(t, err)
	defer lifeline.Close()
	output, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())

	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, reachedLine, line)
	require.NoError(t, server.Process.Kill())
	require.ErrorContains(t, server.Wait(), "killed")
}

func serveUntilKilled(ctx context.Context, orders string) error {
	var v victim
	if err := json.Unmarshal([]byte(orders), &v); err != nil {
		return err
	}
	driver := new(apptest.Interceptor)
	berth, err := v.assemble(ctx, driver)
	if err != nil {
		return err
	}
	if m, ok := provisioningMoments[v.Moment]; ok {
		err = m.reach(ctx, berth, driver, v)
	} else if m, ok := deletionMoments[v.Moment]; ok {
		err = m.reach(ctx, berth, driver, v)
	} else if m, ok := batchMoments[v.Moment]; ok {
		err = m.reach(ctx, berth, driver, v)
	} else if err = berth.Start(ctx); err == nil {
		err = moments[v.Moment].reach(ctx, berth, driver, v.subject)
	}
	if err != nil {
		return err
	}
	fmt.Print(reachedLine)
	_, err = io.Copy(io.Discard, os.Stdin) // Ends only if the test has gone.
	return err
}

// assemble leaves out the sandbox, which would take an Agent's children with it.
// They survive the kill, and the next Berth has to find them.
func (v victim) assemble(ctx context.Context, driver *apptest.Interceptor) (*app.App, error) {
	in, err := installation.Open(ctx, v.DataDir, "")
	if err != nil {
		return nil, err
	}
	runtime := harnesstest.New(nil)
	runtime.Behave(harnesstest.Behavior{StubbornChild: true})
	parts := app.Parts{
		// A survey would call the driver, and be taken for the moment that a test waits for.
		SurveyInterval: time.Hour,

		Installation: in,
		Harness:      runtime,
		Changes:      new(live.Hub),
		Providers:    provider.NewClient(outbound.NewGuard(outbound.Options{}), provider.Addresses{OpenAI: v.ProviderURL, Anthropic: v.ProviderURL}),
		Log:          slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	if parts.Driver, err = local.New(local.Options{DataDir: in.Dir, Isolation: local.IsolationNone, OnChange: parts.Changes.Notify}); err != nil {
		return nil, err
	}
	driver.Install(&parts)
	return app.New(ctx, parts)
}

// deployAndWait is for code that has no test to fail.
func deployAndWait(ctx context.Context, berth *app.App, s subject) error {
	changed, stop := berth.Changes.Watch(s.AgentID)
	defer stop()
	if err := deploy(ctx, berth, s); err != nil {
		return err
	}
	for {
		switch a, err := berth.Agents.Load(ctx, s.AgentID); {
		case err != nil, a.Runtime.Status == agent.Running:
			return err
		case a.Settled():
			return fmt.Errorf("the Agent is %s: %s", a.Runtime.Status, a.Runtime.Reason)
		}
		<-changed
	}
}

// pass lets the work that proceed begins go through points in turn, and leaves it
// held at the last. With no points it never begins.
func pass(driver *apptest.Interceptor, points []apptest.Point, proceed func() error) error {
	for _, point := range points {
		arrived, release := driver.Hold(point)
		if err := proceed(); err != nil {
			return err
		}
		<-arrived
		proceed = func() error { release(); return nil }
	}
	return nil
}
