//go:build full

package fronted_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/harness"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
	"berth/internal/provider"
	"berth/internal/provider/providertest"
)

// The steps share one Agent and one conversation, since a start is slow.
func TestARealGatewayInFrontOfARealCodex(t *testing.T) {
	model := providertest.New(t, providertest.Options{Key: modelKey})
	target := provider.Target{Kind: provider.OpenAI, Name: "openai", Model: "gpt-6-astra", BaseURL: model.URL + "/v1", API: provider.Responses}
	runtime, agent := runtimeIn(userCache(t)), newAgent(t)
	agent.deploy(t, runtime, specFor(target))

	t.Run("Codex answers, with the workspace in its prompt", func(t *testing.T) {
		reply, _, err := agent.say(t.Context(), "Is the lamp lit?")

		require.NoError(t, err)
		assert.Equal(t, providertest.Greeting, reply)
		request := model.LastRequest()
		assert.Equal(t, target.Model, request.Model)
		assert.Contains(t, request.Body, "You are Codex")
		for name, text := range workspace {
			assert.Contains(t, request.Body, text, name)
		}
	})

	t.Run("a stopped turn leaves the provider", func(t *testing.T) {
		hold := providertest.Hang()
		model.Script(hold)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go func() {
			select {
			case <-hold.Arrived():
				stop()
			case <-ctx.Done():
			}
		}()

		_, _, err := agent.say(ctx, "Count the waves")

		require.ErrorIs(t, err, context.Canceled)
		<-hold.Abandoned()
	})

	t.Run("a rejected key is named", func(t *testing.T) {
		model.SetKey("another")
		defer model.SetKey(modelKey)

		_, _, err := agent.say(t.Context(), "Anything new?")

		assert.ErrorContains(t, err, "rejected this Agent's key")
	})

	t.Run("the conversation outlasts a deploy of a model whose ID has a slash", func(t *testing.T) {
		target.Kind, target.Name, target.Model = provider.Compatible, "custom", "acme/owl-3:8b"
		agent.deploy(t, runtime, specFor(target))

		reply, _, err := agent.say(t.Context(), "And now?")

		require.NoError(t, err)
		assert.Equal(t, providertest.Greeting, reply)
		assert.Equal(t, target.Model, model.LastRequest().Model)
		assert.Contains(t, model.LastRequest().Body, "Is the lamp lit?")
	})

	t.Run("Codex's tools work in the workspace and are shown", func(t *testing.T) {
		model.Script(providertest.ToolCall("exec_command", `{"cmd":"echo lit > lamp.txt"}`), providertest.Text("It is lit"))

		reply, tools, err := agent.say(t.Context(), "Light it")

		require.NoError(t, err)
		assert.Equal(t, "It is lit", reply)
		assert.Equal(t, target.Model, model.LastRequest().Model)
		assert.Len(t, tools, 1)
		for _, call := range tools {
			assert.Equal(t, harness.ToolDone, call.State)
			assert.Contains(t, call.Summary, "lamp.txt")
		}
		written, err := agent.driver.ReadFile(t.Context(), agentID, "lamp.txt", 100)
		require.NoError(t, err)
		assert.Equal(t, "lit\n", string(written))
	})

	t.Run("the Agent can return to Embedded OpenClaw", func(t *testing.T) {
		target.API = provider.ChatCompletions
		spec := specFor(target)
		spec.Values = json.RawMessage(`{}`)
		agent.deploy(t, openclawtest.Installed(t), spec)

		reply, _, err := agent.say(t.Context(), "Still there?")

		require.NoError(t, err)
		assert.Equal(t, providertest.Greeting, reply)
		assert.Equal(t, "/v1/chat/completions", model.LastRequest().Path)
	})
}

func TestARealPairWithAServerAndSlack(t *testing.T) {
	model := providertest.New(t, providertest.Options{Key: modelKey})
	server := mcptest.New(t, mcptest.Options{Token: notesToken, Tools: []plugin.Tool{
		{ID: "find", Description: "Finds a note"}, {ID: "erase", Description: "Erases a note"},
	}})
	target := custom
	target.BaseURL = model.URL + "/v1"
	spec := withNotesAndSlack(target, server.URL)
	slack := openclawtest.NewSlackOutage(t, &spec)
	agent := newAgent(t)
	agent.deploy(t, runtimeIn(userCache(t)), spec)
	slack.AssertCalledWithBothTokens(t)
	model.Script(providertest.NamespacedToolCall("mcp__notes", "find", `{"text":"tides"}`), providertest.Text("Found"))

	reply, _, err := agent.say(t.Context(), "Look it up")

	require.NoError(t, err)
	assert.Equal(t, "Found", reply)
	assert.Equal(t, []mcptest.Call{{Tool: "find", Arguments: `{"text":"tides"}`}}, server.Calls())
	assert.Contains(t, model.LastRequest().Body, "Finds a note")
	assert.NotContains(t, model.LastRequest().Body, "Erases a note")
}

func TestARealPairWithAHostedPlugin(t *testing.T) {
	backend := chatgpttest.New(t)
	calendar := chatgpttest.Plugin("calendar", plugin.Tool{ID: "book"}, plugin.Tool{ID: "wipe"})
	backend.SetPlugins(calendar, chatgpttest.Plugin("mail", plugin.Tool{ID: "send"}))
	spec := specFor(provider.Target{Kind: provider.OpenAI, Name: "openai", Model: "owl", BaseURL: backend.BackendURL, API: provider.Responses})
	spec.ModelKey, spec.AccessToken = "", backend.ServiceAccountToken()
	spec.Plugins = plugin.Selections{calendar.ID: {Enabled: true, Tools: map[string]plugin.Policy{"wipe": {Enabled: new(false)}}}}
	agent := newAgent(t)
	agent.deploy(t, runtimeIn(userCache(t)), spec)
	backend.Model.Script(
		providertest.NamespacedToolCall("mcp__codex_apps__calendar", "wipe", `{}`),
		providertest.NamespacedToolCall("mcp__codex_apps__mail", "send", `{}`),
		providertest.NamespacedToolCall("mcp__codex_apps__calendar", "book", `{}`),
		providertest.Text("Booked"),
	)

	reply, _, err := agent.say(t.Context(), "Book it")

	require.NoError(t, err)
	assert.Equal(t, "Booked", reply)
	assert.Equal(t, []string{"book"}, backend.AppCalls())
}
