package codex_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/compute"
	"berth/internal/harness"
	"berth/internal/harness/codex/codextest"
	"berth/internal/plugin"
	"berth/internal/provider/providertest"
)

var calendar = chatgpttest.Plugin("calendar", plugin.Tool{ID: "agenda", ReadOnly: true}, plugin.Tool{ID: "book"}, plugin.Tool{ID: "wipe"})

func withCalendar(t *testing.T) (*equipped, *chatgpttest.Server) {
	t.Helper()
	backend := chatgpttest.New(t)
	backend.SetPlugins(calendar, chatgpttest.Plugin("mail", plugin.Tool{ID: "send"}))
	spec := serviceAccount(t, backend)
	spec.Model.Model = modelID
	return &equipped{t: t, agent: newAgent(t), spec: spec, model: backend.Model}, backend
}

func appCall(app, tool string) providertest.Reply {
	return providertest.NamespacedToolCall("mcp__codex_apps__"+app, tool, `{"day":1}`)
}

func TestAHostedPluginHasItsPolicyAndNoOtherIsOffered(t *testing.T) {
	e, backend := withCalendar(t)
	e.use(calendar.ID, plugin.Policy{Approval: plugin.WriteActions}, map[string]plugin.Policy{"wipe": off})
	calls := []providertest.Reply{appCall("calendar", "agenda"), appCall("calendar", "book"), appCall("calendar", "wipe"), appCall("mail", "send")}

	asked, _ := e.play(false, calls...)
	assert.Equal(t, []harness.Request{{PluginID: calendar.ID, Tool: "book", Summary: `{"day":1}`}}, asked)
	assert.Equal(t, []string{"agenda"}, backend.AppCalls())

	e.play(true, calls...)
	assert.Equal(t, []string{"agenda", "agenda", "book"}, backend.AppCalls())
}

func TestCodexsOwnReviewerDecidesWithoutAPerson(t *testing.T) {
	e, backend := withCalendar(t)
	e.use(calendar.ID, plugin.Policy{Approval: plugin.AllActions, Reviewer: plugin.Auto}, nil)
	verdict := func(outcome string) providertest.Reply {
		return providertest.Text(`{"risk_level":"low","user_authorization":"high","outcome":"` + outcome + `","rationale":"As asked"}`)
	}

	asked, _ := e.play(true, appCall("calendar", "wipe"), verdict("deny"), appCall("calendar", "book"), verdict("allow"))

	assert.Empty(t, asked)
	assert.Equal(t, []string{"book"}, backend.AppCalls())
}

func TestAHostedPluginIsNeverLeftOutQuietly(t *testing.T) {
	backend := chatgpttest.New(t)
	spec := serviceAccount(t, backend)
	spec.Plugins = plugin.Selections{calendar.ID: {Enabled: true}}
	try := func() error {
		_, err := codextest.Installed(t).Launch(spec, compute.Placement{})
		return err
	}

	require.ErrorContains(t, try(), "has no plugin")
	backend.FailPlugins(http.StatusServiceUnavailable)
	assertUnavailable(t, try(), "catalogue is not available")
	spec.Plugins = plugin.Selections{calendar.ID: {}}
	require.NoError(t, try())
}
