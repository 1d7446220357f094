package deployment_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/harness/harnesstest"
	"berth/internal/redact"
)

func TestAMembersDeployWritesExactlyTheGrantsOfItsBindings(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	member := f.Actor("Member", access.Member, access.Namespace(f.Namespace))
	notes, unbound := f.Secret("Notes", "notes-token-1"), f.Secret("Unbound", "other-token-2")
	for _, id := range []string{f.keyID(), notes.ID, unbound.ID} {
		require.NoError(t, f.Access.Bind(t.Context(), member.ID, access.SecretUser, access.Secret(f.Namespace, id)))
	}
	config, err := f.Configurations.Create(t.Context(), member, f.Namespace, configuration.Input{
		Kind: configuration.KindAgent, Values: apptest.Values(),
		SecretBindings: configuration.BindSecrets(f.Namespace, map[string]string{"NOTES_TOKEN": notes.ID}),
	})
	require.NoError(t, err)
	f.agent, err = f.Agents.Create(t.Context(), member, f.Namespace,
		agent.Input{Name: "Mine", ConfigurationID: config.ID, Options: agent.Options{HarnessAuth: f.agent.HarnessAuth}})
	require.NoError(t, err)
	require.Empty(t, f.grants(f.agent))

	require.Nil(t, f.AwaitVersion(f.agent.ID, f.request(member).ID).Error)

	assert.ElementsMatch(t, []string{f.keyID(), notes.ID}, f.grants(f.agent))
	assert.Equal(t, map[string]string{"NOTES_TOKEN": "notes-token-1"}, f.Runtime.Launches()[0].Env)
}

func TestDeployingNeedsTheUseOfEverySecret(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	operator := f.Actor("Operator", access.Operator, access.Agent(f.Namespace, f.agent.ID))

	_, err := f.Deployments.Deploy(t.Context(), operator, f.Namespace, f.agent.ID)

	assert.Contains(t, faulttest.Require(t, err, fault.Forbidden), "Secret permission “operate”")
	assert.Zero(t, f.Count(`revisions`))
}

func TestAnAgentWithoutItsKeyIsRefusedBeforeAnyJob(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	_, err := f.Agents.Update(t.Context(), f.Admin, f.Namespace, f.agent.ID, agent.Patch{HarnessAuth: new(*agent.HarnessAuth)})
	require.NoError(t, err)

	_, err = f.Deployments.Deploy(t.Context(), f.Admin, f.Namespace, f.agent.ID)

	faulttest.Require(t, err, fault.InvalidRequest, connection.KeyPath)
}

func TestDroppingABindingDropsTheGrantOnceNoVersionNeedsIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	notes := f.Secret("Notes", "notes-token-1")
	f.bind("NOTES_TOKEN", notes.ID)
	require.Nil(t, f.Deploy(f.agent.ID).Error)

	f.configure(nil, configuration.SecretBindings{})
	assert.Contains(t, f.grants(f.agent), notes.ID, "the active version could not restart without it")
	faulttest.Require(t, f.Secrets.Delete(t.Context(), f.Admin, f.Namespace, notes.ID), fault.ResourceConflict)

	require.Nil(t, f.Deploy(f.agent.ID).Error)
	assert.Equal(t, []string{f.keyID()}, f.grants(f.agent))
	assert.NoError(t, f.Secrets.Delete(t.Context(), f.Admin, f.Namespace, notes.ID))
}

func TestReplacingASharedKeyMarksEachAgentUntilItIsRedeployed(t *testing.T) {
	t.Parallel()
	const newKey = "sk-demo-41"
	f := deployed(t)
	other := f.Agent("Other")
	_, err := f.Agents.Update(t.Context(), f.Admin, f.Namespace, other.ID, agent.Patch{HarnessAuth: &f.agent.HarnessAuth})
	require.NoError(t, err)
	require.Nil(t, f.Deploy(other.ID).Error)
	marked := func(id string) bool { return f.AwaitStatus(id, agent.Running).Runtime.NeedsRedeploy }
	require.False(t, marked(f.agent.ID))

	f.Provider.SetKey(newKey)
	f.replaceKey(" " + newKey + "\r\n")
	assert.True(t, marked(f.agent.ID))
	assert.True(t, marked(other.ID))
	assert.NotContains(t, f.Say(other.ID, harnesstest.SayKey).Reply, apptest.Key, "the old value stays masked")

	require.Nil(t, f.Deploy(f.agent.ID).Error)
	assert.False(t, marked(f.agent.ID))
	assert.True(t, marked(other.ID))
	assert.Equal(t, newKey, f.Runtime.Launches()[2].ModelKey)
	assert.Equal(t, newKey, f.Provider.Requests()[2].Key)
}

func TestSecretValuesReachNoLogTranscriptOrFile(t *testing.T) {
	t.Parallel()
	const token, rejected = "notes-token-1", "sk-revoked-000111"
	f := newFixture(t)
	f.bind("NOTES_TOKEN", f.Secret("Notes", token).ID)
	f.replaceKey(rejected)
	require.NotNil(t, f.Deploy(f.agent.ID).Error)
	f.replaceKey(apptest.Key)
	require.Nil(t, f.Deploy(f.agent.ID).Error)

	assert.Equal(t, "NOTES_TOKEN="+redact.Mask, f.Say(f.agent.ID, harnesstest.ShowEnv("NOTES_TOKEN")).Reply)
	assert.Equal(t, "use "+redact.Mask, f.Say(f.agent.ID, "use "+apptest.Key).Message)
	f.Say(f.agent.ID, harnesstest.PrintKey)
	f.StopAgent(f.agent.ID)
	logs, err := f.Deployments.Logs(t.Context(), f.Admin, f.Namespace, f.agent.ID, "")
	require.NoError(t, err)
	assert.Contains(t, logs.Lines, "model key: "+redact.Mask)

	// Closing a database file would drop this process's locks on it.
	f.Shutdown()
	kept := map[string]string{"Berth's log": f.Logs.String()}
	dir := os.DirFS(f.Installation.Dir)
	require.NoError(t, fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(dir, path)
		kept[path] = string(content)
		return err
	}))
	require.Contains(t, kept, "berth.db")
	for place, content := range kept {
		for _, value := range []string{apptest.Key, token, rejected, f.Runtime.Launches()[1].Token} {
			assert.Zero(t, strings.Count(content, value), "%s holds %s", place, value)
		}
	}
}
