package openclaw_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/provider/providertest"
)

func lastRequest(t *testing.T, model *providertest.Server) providertest.Request {
	t.Helper()
	requests := model.Requests()
	require.NotEmpty(t, requests)
	return requests[len(requests)-1]
}

// The cases share one gateway, which is slow to start. Each has its own session.
func TestARealGateway(t *testing.T) {
	agent := newAgent(t)
	model := providertest.New(t, providertest.Options{Key: modelKey})
	target := compatible
	target.BaseURL = model.URL + "/v1"
	agent.deploy(t, specFor(admitted["the starter"], target))

	t.Run("sends the key, the exact model ID and the identity", func(t *testing.T) {
		seen, err := agent.say(t.Context(), "first", "Who are you?")

		require.NoError(t, err)
		assert.Equal(t, providertest.Greeting, seen.reply())
		require.Len(t, model.Requests(), 1)
		request := lastRequest(t, model)
		assert.Equal(t, modelKey, request.Key)
		assert.Equal(t, "acme/owl-3:8b-free", request.Model)
		assert.Contains(t, request.Body, identity)
		assert.Contains(t, request.Body, "Who are you?")
	})

	t.Run("remembers a session and keeps it from others", func(t *testing.T) {
		_, err := agent.say(t.Context(), "memory", "The password is marzipan.")
		require.NoError(t, err)

		_, err = agent.say(t.Context(), "memory", "What was it?")
		require.NoError(t, err)
		assert.Contains(t, lastRequest(t, model).Body, "marzipan")

		_, err = agent.say(t.Context(), "stranger", "What was it?")
		require.NoError(t, err)
		assert.NotContains(t, lastRequest(t, model).Body, "marzipan")
	})

	t.Run("shows tool calls", func(t *testing.T) {
		model.Script(
			providertest.ToolCall("exec", `{"command":"echo $((6 * 7007))"}`),
			providertest.ToolCall("read", `{"path":"missing.txt"}`),
			providertest.Text("Done"),
		)

		seen, err := agent.say(t.Context(), "tools", "Work it out.")

		require.NoError(t, err)
		require.Len(t, seen.tools, 4)
		exec, read := seen.tools[0].ID, seen.tools[2].ID
		assert.Equal(t, []harness.ToolCall{
			{ID: exec, Name: "exec", State: harness.ToolRunning, Summary: "echo $((6 * 7007))"},
			{ID: exec, Name: "exec", State: harness.ToolDone, Summary: "echo $((6 * 7007))"},
			{ID: read, Name: "read", State: harness.ToolRunning, Summary: "missing.txt"},
			{ID: read, Name: "read", State: harness.ToolFailed, Summary: "missing.txt"},
		}, seen.tools)
		assert.Contains(t, lastRequest(t, model).Body, "42042")
		assert.Equal(t, "Done", seen.reply())
	})

	t.Run("takes a command as an ordinary message", func(t *testing.T) {
		for _, message := range []string{"/model other/big", "/new", "/stop", "stop"} {
			model.Script(providertest.Text("Heard " + message))

			seen, err := agent.say(t.Context(), "commands", message)

			require.NoError(t, err)
			assert.Equal(t, "Heard "+message, seen.reply())
		}
	})

	t.Run("stops the model call with the turn, and then goes on", func(t *testing.T) {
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

		seen, err := agent.say(t.Context(), "stopped", "Never mind.")
		require.NoError(t, err)
		assert.Equal(t, providertest.Greeting, seen.reply())
	})

	t.Run("refuses another token", func(t *testing.T) {
		endpoint := agent.endpoint()
		endpoint.Token = "guess"

		err := agent.runtime.Converse(t.Context(), endpoint, harness.Turn{Session: "guess", Message: "Hello"}, func(harness.Event) {})

		require.Error(t, err)
		assert.Contains(t, fault.From(err).Message, "did not accept the message")
	})

	// Last, because OpenClaw then leaves the provider alone for a while.
	t.Run("says that the provider rejected the key", func(t *testing.T) {
		model.SetKey("sk-replaced")

		for range 2 {
			_, err := agent.say(t.Context(), "revoked", "Hello")

			require.Error(t, err)
			assert.Contains(t, fault.From(err).Message, "rejected this Agent's key")
			assert.NotContains(t, err.Error(), modelKey)
		}
	})
}
