package codex_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/provider/providertest"
)

func TestStopsTheModelCallWithTheTurnAndThenGoesOn(t *testing.T) {
	agent, model := deployed(t)
	hold := providertest.Hang()
	model.Script(hold)
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		<-hold.Arrived()
		stop()
	}()

	_, err := agent.say(ctx, "stopped", "Take your time.")

	require.ErrorIs(t, err, context.Canceled)
	<-hold.Abandoned()
	assert.Equal(t, providertest.Greeting, agent.mustSay(t, "stopped", "Never mind.").reply())
}

func TestStopsACommandWithTheTurn(t *testing.T) {
	agent, model := deployed(t)
	// The pipe opens when the command starts, and closes when it ends.
	pipe := filepath.Join(agent.at.Workspace, "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	model.Script(providertest.Shell("sleep 3600 > pipe"), providertest.Hang())
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		_, err := agent.say(ctx, "stopped", "Take your time.")
		ended <- err
	}()
	output, err := os.Open(pipe)
	require.NoError(t, err)
	defer output.Close()

	stop()

	require.ErrorIs(t, <-ended, context.Canceled)
	_, err = io.ReadAll(output)
	require.NoError(t, err)
}

func TestANewTurnDisplacesOneThatStillRuns(t *testing.T) {
	agent, model := deployed(t)
	hold := providertest.Hang()
	model.Script(hold, providertest.Text("Second"))
	first := make(chan error, 1)
	go func() {
		_, err := agent.say(t.Context(), "busy", "Take your time.")
		first <- err
	}()
	<-hold.Arrived()

	seen := agent.mustSay(t, "busy", "Do this instead.")

	assert.Equal(t, "Second", seen.reply())
	assertUnavailable(t, <-first, "stopped before it finished")
}
