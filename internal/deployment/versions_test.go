package deployment_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/provider"
)

var otherValues = json.RawMessage(`{"agents":{"defaults":{"model":"openai/` + provider.OpenAI.Models()[1].ID + `"}}}`)

func TestRollingBackDeploysTheOldSettingsAndKeepsTheSavedOnes(t *testing.T) {
	t.Parallel()
	f := deployed(t)
	f.configure(otherValues, nil)
	require.Nil(t, f.Deploy(f.agent.ID).Error)

	third, err := f.Deployments.RollBack(t.Context(), f.Admin, f.Namespace, f.agent.ID, f.agent.ActiveRevisionID)

	require.NoError(t, err)
	assert.Equal(t, "Version 3, rolling back to 1", third.Title())
	assert.Equal(t, deployment.Succeeded, f.AwaitVersion(f.agent.ID, third.ID).Status)
	assert.Equal(t, apptest.OpenAIModel(), f.Runtime.Launches()[2].Model.Model)
	undeployed, err := f.Deployments.Undeployed(t.Context(), f.AwaitRunningOnce(f.agent.ID))
	require.NoError(t, err)
	assert.True(t, undeployed)
}

func TestRollingBackNeedsAVersionThatRanAndItsCredential(t *testing.T) {
	t.Parallel()
	f := deployed(t)
	first, oldKey := f.agent.ActiveRevisionID, f.keyID()
	source := f.Source("Shared", provider.Target{Kind: provider.OpenAI})
	_, err := f.Agents.Update(t.Context(), f.Admin, f.Namespace, f.agent.ID, agent.Patch{HarnessAuth: new(agent.Through(source.ID))})
	require.NoError(t, err)
	require.Nil(t, f.Deploy(f.agent.ID).Error)
	assert.Equal(t, []string{source.ID}, f.grants(f.agent))
	f.configure(json.RawMessage(`{"agents":{"defaults":{"model":"openai/unknown"}}}`), nil)
	failed := f.Deploy(f.agent.ID)
	refusal := func(actor access.Actor, versionID string) fault.Code {
		_, err := f.Deployments.RollBack(t.Context(), actor, f.Namespace, f.agent.ID, versionID)
		require.Error(t, err)
		return fault.From(err).Code
	}

	assert.Equal(t, fault.ResourceConflict, refusal(f.Admin, failed.ID))
	assert.Equal(t, fault.Forbidden, refusal(f.Actor("Olu", access.Operator, access.Agent(f.Namespace, f.agent.ID)), first))
	require.NoError(t, f.Secrets.Delete(t.Context(), f.Admin, f.Namespace, oldKey))
	assert.Equal(t, fault.NotFound, refusal(f.Admin, first))
}

func TestDeployingAndCheckingNeedTheActiveVersionsCredentialToo(t *testing.T) {
	t.Parallel()
	f := deployed(t)
	f.StopAgent(f.agent.ID)
	shared := f.Secret("Shared", "sk-will-be-rejected")
	require.NoError(t, f.authenticate(apptest.KeyFrom(f.Namespace, shared.ID)))
	operator := f.Actor("Olu", access.Operator, access.Agent(f.Namespace, f.agent.ID))
	require.NoError(t, f.Access.Bind(t.Context(), operator.ID, access.SecretUser, access.Secret(f.Namespace, shared.ID)))

	_, deployErr := f.Deployments.Deploy(t.Context(), operator, f.Namespace, f.agent.ID)
	_, checkErr := f.Deployments.CheckModel(t.Context(), operator, f.Namespace, f.agent.ID)

	assert.True(t, fault.Is(deployErr, fault.Forbidden), deployErr)
	assert.True(t, fault.Is(checkErr, fault.Forbidden), checkErr)
}
