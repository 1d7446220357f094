package deployment_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/deployment"
	"berth/internal/secret"
)

func TestMain(m *testing.M) { apptest.Main(m) }

var errInjected = errors.New("injected fault at /private/path")

// fixture is a Berth with one saved Agent, and a driver that can be interfered with.
type fixture struct {
	*apptest.Berth
	t      *testing.T
	driver *apptest.Interceptor
	agent  agent.Agent
}

func newFixture(t *testing.T, adjustments ...func(*app.Parts)) *fixture {
	t.Helper()
	f := &fixture{t: t, driver: new(apptest.Interceptor)}
	f.Berth = apptest.New(t, apptest.Options{Adjust: func(parts *app.Parts) {
		f.driver.Install(parts)
		for _, adjust := range adjustments {
			adjust(parts)
		}
	}})
	f.agent = f.Agent("Triage")
	return f
}

// deployed is a fixture whose Agent runs its first version.
func deployed(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t)
	require.Nil(t, f.Deploy(f.agent.ID).Error)
	f.agent = f.AwaitStatus(f.agent.ID, agent.Running)
	return f
}

// request asks for a deploy without waiting for it.
func (f *fixture) request(actor access.Actor) deployment.Version {
	f.t.Helper()
	version, err := f.Deployments.Deploy(f.t.Context(), actor, f.Namespace, f.agent.ID)
	require.NoError(f.t, err)
	return version
}

// configure replaces the parts of the Agent's Configuration that are not nil.
func (f *fixture) configure(values json.RawMessage, bindings configuration.SecretBindings) {
	f.t.Helper()
	current, err := f.Configurations.Find(f.t.Context(), f.Namespace, f.agent.ConfigurationID)
	require.NoError(f.t, err)
	_, err = f.Agents.UpdateConfiguration(f.t.Context(), f.Admin, f.Namespace, current.ID,
		configuration.Patch{ExpectedGeneration: current.Generation, Values: values, SecretBindings: bindings})
	require.NoError(f.t, err)
}

func (f *fixture) bind(name, secretID string) {
	f.t.Helper()
	f.configure(nil, configuration.BindSecrets(f.Namespace, map[string]string{name: secretID}))
}

func (f *fixture) replaceKey(value string) {
	f.t.Helper()
	_, err := f.Secrets.Update(f.t.Context(), f.Admin, f.Namespace, f.keyID(), secret.Patch{Value: &value})
	require.NoError(f.t, err)
}

func (f *fixture) keyID() string { return f.agent.HarnessAuth.SecretID() }

// grants lists the Secrets that an Agent's own identity may use.
func (f *fixture) grants(a agent.Agent) []string {
	f.t.Helper()
	held, err := f.Access.Scopes(f.t.Context(), a.ServicePrincipalID)
	require.NoError(f.t, err)
	require.Equal(f.t, len(held), f.Count(`access_bindings WHERE subject_id = ?`, a.ServicePrincipalID), "it holds another Role")
	return held
}

// requestAndLoseAccess asks for a deploy as someone whose Role is gone before
// the job can begin.
func (f *fixture) requestAndLoseAccess() deployment.Version {
	f.t.Helper()
	requester := f.Actor("Leaver", access.NamespaceAdmin, access.Namespace(f.Namespace))
	defer f.Trigger(`AFTER INSERT ON revisions`, `DELETE FROM access_bindings WHERE subject_id = new.created_by`)()
	return f.request(requester)
}
