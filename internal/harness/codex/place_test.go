package codex_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/harness"
	"berth/internal/harness/codex"
	"berth/internal/provider/providertest"
)

func TestASessionStaysInItsPlaceAcrossADeploy(t *testing.T) {
	agent, model := deployed(t)
	place := harness.Place{Workspace: agent.at.Workspace, Dir: filepath.Join(agent.at.Workspace, "annex"), Briefing: "You are in the annex."}
	require.NoError(t, os.Mkdir(place.Dir, 0o700))
	say := func(message string) providertest.Request {
		model.Script(providertest.Shell("pwd"))
		require.NoError(t, codex.New(nil).Converse(t.Context(), agent.endpoint(), harness.Turn{Session: "s", Message: message, Place: place}, func(harness.Event) {}))
		return model.LastRequest()
	}
	assert.Contains(t, say("The password is marzipan.").ToolOutput(), place.Dir)

	agent.deploy(t, specFor(model.URL+"/v1"))
	require.NoError(t, os.WriteFile(filepath.Join(place.Workspace, "SOUL.md"), []byte("Speak in riddles."), 0o600))
	request := say("What was it?")

	assert.Contains(t, request.ToolOutput(), place.Dir)
	for _, known := range []string{"marzipan", "Speak in riddles.", place.Briefing} {
		assert.Contains(t, request.Body, known)
	}
}
