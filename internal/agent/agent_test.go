package agent_test

import (
	"encoding/json"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/secret"
	"berth/internal/workspace"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func start(t *testing.T) *apptest.Berth {
	t.Helper()
	return apptest.New(t, apptest.Options{WithoutSchema: true})
}

func TestAnyNameIsKeptAsTypedAndCanBeSearchedFor(t *testing.T) {
	t.Parallel()
	b := start(t)
	for _, name := range []string{"翻译助手", "Помощник", "🦀", "../x", "-rf", `<b>&"`, "100%_"} {
		created := b.Agent(name)
		assert.Equal(t, name, created.Name)
		for _, search := range []string{name, created.ID} {
			page, err := b.Agents.List(t.Context(), b.Admin, b.Namespace, agent.Filter{Search: search}, db.Range{})
			require.NoError(t, err)
			assert.Equal(t, []agent.Agent{created}, page.Items)
		}
	}
}

func TestCreateRenamePreflightAndSearchAgreeOnWhichNamesAreTheSame(t *testing.T) {
	t.Parallel()
	b := start(t)
	other := b.Agent("Other")
	for name, twin := range map[string]string{"Triage": "triage", "Café": "CAFE\u0301", "Straße": "STRASSE", "ПОМОЩНИК": "помощник"} {
		first := b.Agent(name)

		_, createErr := b.Agents.Create(t.Context(), b.Admin, b.Namespace, agent.Input{Name: twin, ConfigurationID: other.ConfigurationID})
		_, renameErr := b.Agents.Update(t.Context(), b.Admin, b.Namespace, other.ID, agent.Patch{Name: &twin})
		preflightErr := b.Agents.Preflight(t.Context(), b.Admin, b.Namespace,
			agent.Proposal{Name: &twin, Configuration: configuration.Input{Kind: configuration.KindAgent, Values: apptest.Values()}})
		for _, err := range []error{createErr, renameErr, preflightErr} {
			faulttest.Require(t, err, fault.ResourceConflict, "/name")
		}
		page, err := b.Agents.List(t.Context(), b.Admin, b.Namespace, agent.Filter{Search: twin}, db.Range{})
		require.NoError(t, err)
		assert.Equal(t, []agent.Agent{first}, page.Items)

		_, err = b.Agents.Update(t.Context(), b.Admin, b.Namespace, first.ID, agent.Patch{Name: &twin})
		assert.NoError(t, err, "an Agent may respell its own name")
	}
}

func TestARefusedCreateNamesItsFieldsAndSavesNothing(t *testing.T) {
	t.Parallel()
	b := start(t)
	configID := b.Configuration(apptest.Values(), nil).ID
	elsewhere, err := b.Namespaces.Create(t.Context(), b.Admin, "elsewhere")
	require.NoError(t, err)
	foreign, err := b.Secrets.Create(t.Context(), b.Admin, elsewhere.ID, secret.Input{Name: "Key", Value: apptest.Key})
	require.NoError(t, err)
	with := func(options agent.Options) agent.Input {
		return agent.Input{Name: "Triage", ConfigurationID: configID, Options: options}
	}
	for _, c := range []struct {
		input agent.Input
		code  fault.Code
		path  string
	}{
		{agent.Input{ConfigurationID: configID}, fault.InvalidRequest, "/name"},
		{agent.Input{Name: "Triage"}, fault.InvalidRequest, "/configurationId"},
		{agent.Input{Name: "Triage", ConfigurationID: "cfg_gone"}, fault.NotFound, "/configurationId"},
		{with(agent.Options{HarnessAuth: apptest.KeyFrom(elsewhere.ID, foreign.ID)}), fault.InvalidRequest, "/harnessAuth/source/namespaceId"},
		{with(agent.Options{HarnessAuth: apptest.KeyFrom(b.Namespace, foreign.ID)}), fault.NotFound, "/harnessAuth/source"},
		{with(agent.Options{ExecutionMode: "remote"}), fault.InvalidRequest, "/executionMode"},
		{with(agent.Options{InitialFiles: workspace.Files{"../x": ""}}), fault.InvalidRequest, "/initialWorkspaceFiles/..~1x"},
		{with(agent.Options{WorkspaceDefaultsID: "stale"}), fault.ResourceConflict, "/workspaceDefaultsId"},
	} {
		_, err := b.Agents.Create(t.Context(), b.Admin, b.Namespace, c.input)
		faulttest.Require(t, err, c.code, c.path)
	}
	assert.Zero(t, b.Count(`agents`)+b.Count(`principals WHERE id LIKE 'sp%'`))
}

func TestASecretDeletedWhileAnAgentIsCreatedWithItNeverDangles(t *testing.T) {
	t.Parallel()
	b := start(t)
	configID := b.Configuration(apptest.Values(), nil).ID
	for i := range 20 {
		name := strconv.Itoa(i)
		key := b.Secret(name, apptest.Key)
		var createErr, deleteErr error
		var race sync.WaitGroup
		race.Go(func() {
			_, createErr = b.Agents.Create(t.Context(), b.Admin, b.Namespace,
				agent.Input{Name: name, ConfigurationID: configID, Options: agent.Options{HarnessAuth: apptest.KeyFrom(b.Namespace, key.ID)}})
		})
		race.Go(func() { deleteErr = b.Secrets.Delete(t.Context(), b.Admin, b.Namespace, key.ID) })
		race.Wait()

		if createErr == nil {
			faulttest.Require(t, deleteErr, fault.ResourceConflict)
		} else {
			faulttest.Require(t, createErr, fault.NotFound, "/harnessAuth/source")
			require.NoError(t, deleteErr)
		}
	}
	assert.Zero(t, b.Count(`pragma_foreign_key_check`))
}

func TestSwappingTheKeyOfAnAgentThatNeverRanDropsItsGrant(t *testing.T) {
	t.Parallel()
	b := start(t)
	a := b.Agent("Triage")
	require.NoError(t, b.Agents.Grant(t.Context(), b.Admin, a))

	_, err := b.Agents.Update(t.Context(), b.Admin, b.Namespace, a.ID, agent.Patch{HarnessAuth: new(apptest.KeyFrom(b.Namespace, b.Secret("New", apptest.Key).ID))})
	require.NoError(t, err)

	_, _, err = b.Secrets.Open(t.Context(), a.Principal(), b.Namespace, a.HarnessAuth.SecretID())
	faulttest.Require(t, err, fault.Forbidden)
}

func TestAConfigurationKeepsItsDigitsAndRefusesAStaleEdit(t *testing.T) {
	t.Parallel()
	b := start(t)
	a := b.Agent("Triage")
	edit := configuration.Patch{ExpectedGeneration: 1, Values: json.RawMessage(`{"z":9007199254740993,"a":"1190000000000000123"}`)}

	updated, err := b.Agents.UpdateConfiguration(t.Context(), b.Admin, b.Namespace, a.ConfigurationID, edit)
	require.NoError(t, err)
	assert.Equal(t, []byte(edit.Values), []byte(updated.Values))

	_, err = b.Agents.UpdateConfiguration(t.Context(), b.Admin, b.Namespace, a.ConfigurationID, edit)
	faulttest.Require(t, err, fault.ResourceConflict, "/expectedGeneration")
}

func TestUnusedConfigurationsFollowTheAgentsThatComeAndGo(t *testing.T) {
	t.Parallel()
	b := start(t)
	a, spare := b.Agent("Triage"), b.Configuration(apptest.Values(), nil)
	unused := func() (ids []string) {
		page, err := b.Configurations.List(t.Context(), b.Admin, b.Namespace, true, db.Range{})
		require.NoError(t, err)
		for _, config := range page.Items {
			ids = append(ids, config.ID)
		}
		return ids
	}
	assert.Equal(t, []string{spare.ID}, unused())

	_, err := b.Agents.Update(t.Context(), b.Admin, b.Namespace, a.ID, agent.Patch{ConfigurationID: &spare.ID})
	require.NoError(t, err)
	assert.Equal(t, []string{a.ConfigurationID}, unused())

	b.Exec(`DELETE FROM agents`)
	assert.ElementsMatch(t, []string{a.ConfigurationID, spare.ID}, unused())
}
