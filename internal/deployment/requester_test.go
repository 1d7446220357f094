package deployment_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/deployment"
	"berth/internal/fault"
)

func TestADeployStopsIfItsRequesterLosesAccessBeforeTheJob(t *testing.T) {
	t.Parallel()
	f := newFixture(t)

	for words, loss := range map[string]string{
		"Agent permission “deploy”":   `DELETE FROM access_bindings WHERE subject_id = new.created_by AND scope_kind = 'agent'`,
		"Secret permission “operate”": `DELETE FROM access_bindings WHERE subject_id = new.created_by AND scope_kind = 'secret'`,
		"has been disabled":           `UPDATE principals SET disabled = 1 WHERE id = new.created_by`,
		"or removed":                  `DELETE FROM principals WHERE id = new.created_by`,
	} {
		requester := f.Actor("Operator", access.Operator, access.Agent(f.Namespace, f.agent.ID))
		require.NoError(t, f.Access.Bind(t.Context(), requester.ID, access.SecretUser, access.Secret(f.Namespace, f.keyID())))
		remove := f.Trigger(`AFTER INSERT ON revisions`, loss)

		version := f.AwaitVersion(f.agent.ID, f.request(requester).ID)

		remove()
		require.NotNil(t, version.Error, words)
		assert.Equal(t, fault.Forbidden, version.Error.Code)
		assert.Contains(t, version.Error.Message, words)
		assert.Equal(t, deployment.StepAuthorize, version.Step, words)
	}
	assert.Empty(t, f.Runtime.Launches())
	assert.Empty(t, f.grants(f.agent))
}
