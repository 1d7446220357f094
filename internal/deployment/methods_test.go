package deployment_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/connection"
	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
	"berth/internal/provider"
	"berth/internal/secret"
)

// operated is a driver whose operator has set a key for OpenAI.
type operated struct{ compute.Driver }

func (operated) CheckPlacement(compute.Demand) error { return nil }
func (operated) OperatorKey(provider.Kind) string    { return apptest.Key }

func (f *fixture) authenticate(auth *agent.HarnessAuth) error {
	_, err := f.Agents.Update(f.t.Context(), f.Admin, f.Namespace, f.agent.ID, agent.Patch{HarnessAuth: &auth})
	return err
}

func (f *fixture) onCodex() *fixture {
	f.configure(apptest.CodexValues(apptest.OpenAIModel()), nil)
	return f
}

func TestASourceGivesTheRuntimeAPlaceholderThatEndsWithIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	source := f.Source("Shared", provider.Target{Kind: provider.OpenAI})
	require.NoError(t, f.authenticate(agent.Through(source.ID)))

	require.Nil(t, f.Deploy(f.agent.ID).Error)

	spec := f.Runtime.Launches()[0]
	assert.NotContains(t, []string{"", apptest.Key}, spec.ModelKey)
	assert.NotContains(t, spec.Model.BaseURL, f.Provider.URL)
	assert.Equal(t, apptest.Key, f.Provider.LastRequest().Key)
	assert.True(t, fault.Is(f.Sources.Delete(t.Context(), f.Admin, f.Namespace, source.ID), fault.ResourceConflict))
	assert.Equal(t, 1, f.Count("placeholders"))
	f.StopAgent(f.agent.ID)
	assert.Zero(t, f.Count("placeholders"))
}

func TestAnOperatorManagedKeyComesFromTheDriverAndNeedsNoGrant(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(parts *app.Parts) { parts.Driver = operated{parts.Driver} })
	require.NoError(t, f.authenticate(&agent.HarnessAuth{Method: agent.MethodOperator}))

	require.Nil(t, f.Deploy(f.agent.ID).Error)

	assert.Equal(t, apptest.Key, f.Runtime.Launches()[0].ModelKey)
	assert.Empty(t, f.grants(f.agent))

	_, err := f.Namespaces.RequireGateway(t.Context(), f.Admin, f.Namespace, true)
	require.NoError(t, err)
	require.ErrorContains(t, f.authenticate(&agent.HarnessAuth{Method: agent.MethodOperator}), "keeps keys from its Agents")
}

func TestAnIssuedAccountsTokenIsTriedAndGivenToCodex(t *testing.T) {
	t.Parallel()
	f := newFixture(t).onCodex()
	token := f.ChatGPT.ServiceAccountToken()
	account, err := f.Secrets.IssueAccount(t.Context(), f.Admin, f.Namespace, secret.Input{Name: "Nightly", Value: token})
	require.NoError(t, err)
	require.NoError(t, f.authenticate(&agent.HarnessAuth{Method: agent.MethodAccessToken, Source: &account.Ref}))

	version := f.Deploy(f.agent.ID)

	require.Nil(t, version.Error)
	assert.Empty(t, version.Warnings)
	spec := f.Runtime.Launches()[0]
	assert.Equal(t, []string{token, "", f.ChatGPT.BackendURL}, []string{spec.AccessToken, spec.ModelKey, spec.Model.BaseURL})
	assert.Equal(t, []string{account.ID}, f.grants(f.agent))

	f.ChatGPT.RevokeAccess()
	assert.Equal(t, connection.KeyPath, f.Deploy(f.agent.ID).Error.Details[0].Path)
}

func TestAMethodThatDoesNotSuitTheAgentIsRefusedAtItsField(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	key := f.agent.HarnessAuth.Source
	notIssued := secret.Ref{Kind: secret.AccountKind, NamespaceID: key.NamespaceID, ID: key.ID}
	for says, auth := range map[string]*agent.HarnessAuth{
		"/harnessAuth/method: Authentication method must be":       {Method: "oauth"},
		"/harnessAuth/method: A service account token works only":  {Method: agent.MethodAccessToken, Source: key},
		"/harnessAuth/method: This Installation has no operator":   {Method: agent.MethodOperator},
		"/harnessAuth/source: That Secret is not an issued":        {Method: agent.MethodAccessToken, Source: &notIssued},
		"/harnessAuth/source: The method “runtime” takes no":       {Method: agent.MethodOperator, Source: key},
		"/harnessAuth/sourceId: Enter the ID":                      {Method: agent.MethodSource},
		"/harnessAuth/sourceId: A ChatGPT sign-in works only":      agent.Through(f.ChatGPTSource().ID),
		"/harnessAuth/sourceId: The Credential Source “Claude” is": agent.Through(f.Source("Claude", provider.Target{Kind: provider.Anthropic}).ID),
	} {
		err := f.authenticate(auth)
		require.Error(t, err, says)
		problem := fault.From(err).Problems()[0]
		assert.True(t, strings.HasPrefix(problem.Path+": "+problem.Message, says), problem)
	}
}

func TestANamespaceThatRequiresTheGatewayStopsTheNextDeployOfAHandedKey(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	_, err := f.Namespaces.RequireGateway(t.Context(), f.Admin, f.Namespace, true)
	require.NoError(t, err)

	_, err = f.Deployments.Deploy(t.Context(), f.Admin, f.Namespace, f.agent.ID)

	require.ErrorContains(t, err, "keeps keys from its Agents")
	_, err = f.Agents.Update(t.Context(), f.Admin, f.Namespace, f.agent.ID, agent.Patch{Name: new("Renamed")})
	require.NoError(t, err)
}

func TestCodexGetsAGatewayOnlyForWhatItLacks(t *testing.T) {
	t.Parallel()
	bare, fronted := harnesstest.New(nil), harnesstest.New(nil)
	f := newFixture(t, func(parts *app.Parts) { parts.Codex, parts.FrontedCodex = bare, fronted }).onCodex()

	require.Nil(t, f.Deploy(f.agent.ID).Error)
	f.configure(json.RawMessage(`{"cron":{"enabled":true},`+string(apptest.CodexValues(apptest.OpenAIModel())[1:])), nil)
	require.Nil(t, f.Deploy(f.agent.ID).Error)

	assert.Len(t, bare.Launches(), 1)
	assert.Len(t, fronted.Launches(), 1)
	assert.Empty(t, f.Runtime.Launches())
	assert.Equal(t, compute.Dedicated, f.AwaitRunningOnce(f.agent.ID).ExecutionMode)
}
