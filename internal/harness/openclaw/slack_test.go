package openclaw_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/harness/openclaw"
	"berth/internal/harness/openclaw/openclawtest"
)

func TestSlackIsInUseUnlessAbsentOrSwitchedOff(t *testing.T) {
	for values, want := range map[string]bool{
		`{"channels":{"slack":{"enabled":true}}}`:                  true,
		`{"channels":{"slack":{"mode":"socket"}}}`:                 true,
		`{"channels":{"slack":{"mode":"socket","enabled":false}}}`: false,
		`{"channels":{"slack":{}}}`:                                false,
		`{"channels":{"telegram":{"enabled":true}}}`:               false,
		`[`: false,
	} {
		assert.Equal(t, want, openclaw.UsesSlack(json.RawMessage(values)), values)
	}
}

func TestLaunchLoadsSlacksPluginAndNoOther(t *testing.T) {
	process := launch(t, specFor(`{"channels":`+openclawtest.SlackChannels+`}`, compatible))

	assert.JSONEq(t, `{"enabled":true,"allow":["slack"],"slots":{"memory":"none"},"entries":{"slack":{"enabled":true}}}`, setting(t, process, "plugins"))
	assert.Contains(t, process.Command, "/a/state/npm/projects/slack")
	assert.Equal(t, "/startupz", process.ReadyPath)
}

func TestLaunchLoadsNothingForSlackThatIsOff(t *testing.T) {
	process := launch(t, specFor(`{"channels":{"slack":{"enabled":false}}}`, compatible))

	assert.JSONEq(t, `{"enabled":false}`, setting(t, process, "plugins"))
	assert.Equal(t, launch(t, specFor(`{}`, compatible)).Command, process.Command)
}

func TestAdmitRefusesADirectMessagePolicyThatLetsNobodyIn(t *testing.T) {
	admit := func(settings string) error {
		return openclawtest.Installed(t).Admit(t.Context(), json.RawMessage(`{"channels":{"slack":`+settings+`}}`))
	}

	require.EqualError(t, admit(`{"dmPolicy":"open","allowFrom":["U0123ABCD"]}`), `channels.slack.allowFrom must include "*" while dmPolicy is "open"`)
	require.EqualError(t, admit(`{"dmPolicy":"allowlist"}`), `channels.slack.allowFrom must name at least one person while dmPolicy is "allowlist"`)
	assert.NoError(t, admit(`{"dmPolicy":"open","allowFrom":["*"]}`))
	assert.NoError(t, admit(`{"dmPolicy":"allowlist","enabled":false}`))
}
