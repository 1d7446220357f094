package agent_test

import (
	"crypto/rand"
	"encoding/json"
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
	"berth/internal/provider"
	"berth/internal/secret"
)

// user is an actor at work in the default Namespace.
type user struct {
	*apptest.Berth
	t     *testing.T
	actor access.Actor
}

func newUser(t *testing.T, b *apptest.Berth, role access.Role) user {
	return user{b, t, b.Actor(string(role), role, access.Namespace(b.Namespace))}
}

func (u user) gets(role access.Role, scope access.Resource) {
	require.NoError(u.t, u.Access.Bind(u.t.Context(), u.actor.ID, role, scope))
}

func (u user) configure(bindings configuration.SecretBindings) (string, error) {
	config, err := u.Configurations.Create(u.t.Context(), u.actor, u.Namespace,
		configuration.Input{Kind: configuration.KindAgent, Values: apptest.Values(), SecretBindings: bindings})
	return config.ID, err
}

func (u user) ownConfiguration() string {
	id, err := u.configure(nil)
	require.NoError(u.t, err)
	return id
}

func (u user) create(configurationID string, key *agent.HarnessAuth) (agent.Agent, error) {
	return u.Agents.Create(u.t.Context(), u.actor, u.Namespace,
		agent.Input{Name: rand.Text(), ConfigurationID: configurationID, Options: agent.Options{HarnessAuth: key}})
}

func (u user) edit(a agent.Agent, patch agent.Patch) error {
	return errorOf(u.Agents.Update(u.t.Context(), u.actor, u.Namespace, a.ID, patch))
}

func (u user) reconfigure(configurationID string, bindings configuration.SecretBindings) error {
	return errorOf(u.Agents.UpdateConfiguration(u.t.Context(), u.actor, u.Namespace, configurationID,
		configuration.Patch{ExpectedGeneration: 1, Values: json.RawMessage(`{}`), SecretBindings: bindings}))
}

func errorOf[T any](_ T, err error) error { return err }

func TestNobodyReachesASecretThroughAnAgent(t *testing.T) {
	t.Parallel()
	b := start(t)
	member, keyed := newUser(t, b, access.Member), b.Agent("Triage")
	keyID := keyed.HarnessAuth.SecretID()
	borrowed := configuration.BindSecrets(b.Namespace, map[string]string{"BORROWED": keyID})
	bound, err := user{b, t, b.Admin}.create(b.Configuration(apptest.Values(), map[string]string{"TOKEN": keyID}).ID, nil)
	require.NoError(t, err)
	member.gets(access.Owner, access.Agent(b.Namespace, keyed.ID))
	member.gets(access.Owner, access.Agent(b.Namespace, bound.ID))
	spare := member.ownConfiguration()
	own, err := member.create(member.ownConfiguration(), nil)
	require.NoError(t, err)
	model, stored := provider.Target{Kind: provider.OpenAI, Model: apptest.OpenAIModel()}, connection.Credential{SecretID: keyID}

	refusals := map[string]error{
		"create with the key":         errorOf(member.create(spare, keyed.HarnessAuth)),
		"create with the binding":     errorOf(member.create(bound.ConfigurationID, nil)),
		"give an own Agent the key":   member.edit(own, agent.Patch{HarnessAuth: &keyed.HarnessAuth}),
		"give an own Agent a binding": member.edit(own, agent.Patch{ConfigurationID: &bound.ConfigurationID}),
		"bind in a new Configuration": errorOf(member.configure(borrowed)),
		"bind in an own one":          member.reconfigure(own.ConfigurationID, borrowed),
		"test the connection":         b.Connections.Test(t.Context(), member.actor, b.Namespace, model, stored),
		"list models":                 errorOf(b.Connections.ListModels(t.Context(), member.actor, b.Namespace, model, stored)),
	}
	for name, a := range map[string]agent.Agent{"the Agent with the key": keyed, "the Agent with the binding": bound} {
		refusals["rename "+name] = member.edit(a, agent.Patch{Name: new("Mine")})
		refusals["swap the Configuration of "+name] = member.edit(a, agent.Patch{ConfigurationID: &spare})
		refusals["edit the Configuration of "+name] = member.reconfigure(a.ConfigurationID, configuration.SecretBindings{})
		refusals["deploy "+name] = errorOf(b.Deployments.Deploy(t.Context(), member.actor, b.Namespace, a.ID))
		refusals["grant to "+name] = b.Agents.Grant(t.Context(), member.actor, a)
	}

	for name, err := range refusals {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, faulttest.Require(t, err, fault.Forbidden), "Secret permission “operate”")
		})
	}
	assert.Equal(t, len(refusals), b.Count(`audit_events WHERE (actor_id, target_id, outcome) = (?, ?, 'refused')`, member.actor.ID, keyID))
	member.gets(access.SecretUser, access.Secret(b.Namespace, keyID))
	assert.NoError(t, member.edit(keyed, agent.Patch{ConfigurationID: &spare}))
}

func TestNobodyReachesAnAgentThroughItsConfiguration(t *testing.T) {
	t.Parallel()
	b := start(t)
	theirs, builder := b.Agent("Triage"), newUser(t, b, access.Builder)
	editor := user{b, t, b.Holder(access.Namespace(b.Namespace), "create agent", "update configuration")}
	own, err := builder.create(builder.ownConfiguration(), nil)
	require.NoError(t, err)
	lacks := func(err error, permission string) {
		t.Helper()
		assert.Contains(t, faulttest.Require(t, err, fault.Forbidden), permission)
	}

	lacks(errorOf(builder.create(theirs.ConfigurationID, nil)), "Configuration permission “update”")
	lacks(builder.edit(own, agent.Patch{ConfigurationID: &theirs.ConfigurationID}), "Configuration permission “update”")
	lacks(errorOf(editor.create(theirs.ConfigurationID, nil)), "Configuration permission “administer”")

	builder.gets(access.Owner, access.Agent(b.Namespace, theirs.ID))
	require.NoError(t, errorOf(builder.create(theirs.ConfigurationID, nil)))
	require.NoError(t, b.Access.Unbind(t.Context(), builder.actor.ID, theirs.ID))
	lacks(builder.reconfigure(theirs.ConfigurationID, nil), "Agent permission “update”")
}

func TestAConfigurationIsHeldThroughItsAgentAlone(t *testing.T) {
	t.Parallel()
	b := start(t)
	member, admin := newUser(t, b, access.Member), newUser(t, b, access.NamespaceAdmin)
	first, second, third := member.ownConfiguration(), member.ownConfiguration(), admin.ownConfiguration()
	scopes := func(u user) []string {
		held, err := b.Access.Scopes(t.Context(), u.actor.ID)
		require.NoError(t, err)
		return held
	}

	a, err := member.create(first, nil)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{b.Namespace, a.ID, second}, scopes(member))
	require.NoError(t, member.edit(a, agent.Patch{ConfigurationID: &second}))
	assert.ElementsMatch(t, []string{b.Namespace, a.ID, first}, scopes(member))
	require.NoError(t, admin.edit(a, agent.Patch{ConfigurationID: &third}))
	assert.Equal(t, []string{b.Namespace}, scopes(admin))
	assert.NoError(t, member.reconfigure(third, nil))
}

func TestRenamingAnAgentNeedsNothingOnItsConfiguration(t *testing.T) {
	t.Parallel()
	b := start(t)
	editor := user{b, t, b.Holder(access.Namespace(b.Namespace), "update agent", "operate secret")}

	assert.NoError(t, editor.edit(b.Agent("Triage"), agent.Patch{Name: new("Support")}))
}

func TestNoReferenceCrossesNamespaces(t *testing.T) {
	t.Parallel()
	b := start(t)
	admin, a := user{b, t, b.Admin}, b.Agent("Triage")
	other, err := b.Namespaces.Create(t.Context(), b.Admin, "other")
	require.NoError(t, err)
	key, err := b.Secrets.Create(t.Context(), b.Admin, other.ID, secret.Input{Name: "Theirs", Value: apptest.Key})
	require.NoError(t, err)
	config, err := b.Configurations.Create(t.Context(), b.Admin, other.ID, configuration.Input{Kind: configuration.KindAgent, Values: apptest.Values()})
	require.NoError(t, err)

	for claimed, code := range map[string]fault.Code{other.ID: fault.InvalidRequest, b.Namespace: fault.NotFound} {
		auth, bindings := apptest.KeyFrom(claimed, key.ID), configuration.BindSecrets(claimed, map[string]string{"TOKEN": key.ID})
		faulttest.Require(t, errorOf(admin.create(a.ConfigurationID, auth)), code)
		faulttest.Require(t, admin.edit(a, agent.Patch{HarnessAuth: &auth}), code)
		faulttest.Require(t, errorOf(admin.configure(bindings)), code)
		faulttest.Require(t, admin.reconfigure(a.ConfigurationID, bindings), code)
	}
	faulttest.Require(t, errorOf(admin.create(config.ID, nil)), fault.NotFound, "/configurationId")
	faulttest.Require(t, admin.edit(a, agent.Patch{ConfigurationID: &config.ID}), fault.NotFound, "/configurationId")
}
