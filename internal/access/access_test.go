package access_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/naming"
	"berth/internal/secret"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func start(t *testing.T) *apptest.Berth {
	t.Helper()
	return apptest.New(t, apptest.Options{WithoutSchema: true})
}

var everyAction = []access.Action{access.Create, access.Read, access.Update, access.Delete, access.Operate, access.Deploy, access.Administer}

func TestEachBuiltInRoleAllowsExactlyWhatItLists(t *testing.T) {
	t.Parallel()
	b := start(t)
	type may struct{ installation, namespace, secret, configuration, agent []access.Action }
	var (
		inNamespace   = access.Namespace(b.Namespace)
		anAgent       = access.Agent(b.Namespace, "agt_1")
		aSecret       = access.Secret(b.Namespace, "sec_1")
		aConfig       = access.Configuration(b.Namespace, "cfg_1")
		all           = everyAction
		read          = []access.Action{access.Read}
		createAndRead = []access.Action{access.Create, access.Read}
	)
	for _, c := range []struct {
		role  access.Role
		scope access.Resource
		may   may
	}{
		{access.Viewer, inNamespace, may{nil, read, read, read, read}},
		{access.Member, inNamespace, may{nil, read, read, createAndRead, createAndRead}},
		{access.Builder, inNamespace, may{nil, read, []access.Action{access.Create, access.Read, access.Operate}, createAndRead, createAndRead}},
		{access.NamespaceAdmin, inNamespace, may{nil, all[1:], all, all, all}},
		{access.InstallationAdmin, access.Installation(), may{all, all, all, all, all}},
		{access.Owner, anAgent, may{agent: all[1:]}},
		{access.Owner, aConfig, may{configuration: all[1:]}},
		{access.Operator, anAgent, may{agent: []access.Action{access.Read, access.Operate, access.Deploy}}},
		{access.Viewer, anAgent, may{agent: read}},
		{access.SecretUser, aSecret, may{secret: []access.Action{access.Read, access.Operate}}},
		{access.AgentGrant, aSecret, may{secret: []access.Action{access.Operate}}},
		{access.Owner, aSecret, may{secret: all[1:]}},
	} {
		actor := b.Actor(string(c.role), c.role, c.scope)
		allowed := func(target access.Resource) (actions []access.Action) {
			for _, action := range everyAction {
				yes, err := b.Access.Allows(t.Context(), actor, action, target)
				require.NoError(t, err)
				if yes {
					actions = append(actions, action)
				}
			}
			return actions
		}
		found := may{allowed(access.Installation()), allowed(inNamespace), allowed(aSecret), allowed(aConfig), allowed(anAgent)}
		assert.Equal(t, c.may, found, "%s on %s", c.role, c.scope.Kind)
	}
}

func TestOnlyAnInstallationAdminCreatesNamespaces(t *testing.T) {
	t.Parallel()
	b := start(t)

	_, err := b.Namespaces.Create(t.Context(), b.Actor("Local admin", access.NamespaceAdmin, access.Namespace(b.Namespace)), "mine")

	assert.Contains(t, faulttest.Require(t, err, fault.Forbidden), "An Installation admin can give it")
}

func TestTheZeroActorMayDoNothing(t *testing.T) {
	t.Parallel()
	b := start(t)
	a := b.Agent("Triage")
	var nobody access.Actor

	_, getErr := b.Agents.Get(t.Context(), nobody, b.Namespace, a.ID)
	_, listErr := b.Agents.List(t.Context(), nobody, b.Namespace, agent.Filter{}, db.Range{})
	_, namespacesErr := b.Namespaces.List(t.Context(), nobody, db.Range{})
	_, deployErr := b.Deployments.Deploy(t.Context(), nobody, b.Namespace, a.ID)
	_, statusErr := b.Deletions.Status(t.Context(), nobody, b.Namespace, a.ID)

	for _, err := range []error{getErr, listErr, namespacesErr, deployErr, statusErr} {
		faulttest.Require(t, err, fault.Unauthenticated)
	}
}

func TestARefusalDoesNotShowWhetherItsTargetExists(t *testing.T) {
	t.Parallel()
	b := start(t)
	a := b.Agent("Triage")
	elsewhere, err := b.Namespaces.Create(t.Context(), b.Admin, "elsewhere")
	require.NoError(t, err)
	outsider := b.Actor("Outsider", access.NamespaceAdmin, access.Namespace(elsewhere.ID))
	missing := []access.Resource{
		access.Agent(b.Namespace, naming.NewID("agt")),
		access.Agent(naming.NewID("ns"), a.ID),
		access.Agent(b.Namespace, elsewhere.ID),
		access.Agent("", a.ID),
	}

	_, err = b.Agents.Get(t.Context(), outsider, b.Namespace, a.ID)
	refusal := faulttest.Require(t, err, fault.Forbidden)
	assert.Equal(t, "You need the Agent permission “read”. The Agent's Owner or a Namespace admin can give it to you", refusal)

	for _, target := range missing {
		_, err := b.Agents.Get(t.Context(), outsider, target.NamespaceID, target.ID)
		assert.Equal(t, refusal, faulttest.Require(t, err, fault.Forbidden))
		_, err = b.Agents.Get(t.Context(), b.Admin, target.NamespaceID, target.ID)
		faulttest.Require(t, err, fault.NotFound)
	}
	_, err = b.Agents.Get(t.Context(), outsider, elsewhere.ID, a.ID)
	faulttest.Require(t, err, fault.NotFound)
	_, err = b.Secrets.Create(t.Context(), b.Admin, "", secret.Input{Name: "Homeless", Value: apptest.Key})
	faulttest.Require(t, err, fault.NotFound)
}

func TestARefusalIsAuditedThoughItsTransactionRollsBack(t *testing.T) {
	t.Parallel()
	b := start(t)
	a := b.Agent("Triage")
	viewer := b.Actor("Viewer", access.Viewer, access.Namespace(b.Namespace))

	_, err := b.Deployments.Deploy(audit.WithRequestID(t.Context(), "req_1"), viewer, b.Namespace, a.ID)

	faulttest.Require(t, err, fault.Forbidden)
	assert.Equal(t, 1, b.Count(`audit_events WHERE (request_id, actor_id, action, target_id, outcome) = ('req_1', ?, 'deploy', ?, 'refused')`, viewer.ID, a.ID))
}

func TestAChangeAndItsAuditRecordCommitTogether(t *testing.T) {
	t.Parallel()
	b := start(t)
	ctx := audit.WithRequestID(t.Context(), "req_1")
	stored := b.Secret("Key", apptest.Key)
	remove := func(ctx context.Context) error { return b.Secrets.Delete(ctx, b.Admin, b.Namespace, stored.ID) }

	mend := b.FailWrites("INSERT ON audit_events")
	require.Error(t, remove(ctx))
	mend()
	require.Error(t, b.DB.Write(ctx, func(ctx context.Context) error { return errors.Join(remove(ctx), errors.New("a later part failed")) }))
	assert.Equal(t, 1, b.Count(`secrets`))
	assert.Zero(t, b.Count(`audit_events WHERE request_id = 'req_1'`))

	require.NoError(t, remove(ctx))
	assert.Equal(t, 1, b.Count(`audit_events WHERE (request_id, actor_id, action, target_id, target_name, outcome) = ('req_1', ?, 'delete', ?, 'Key', 'succeeded')`,
		b.Admin.ID, stored.ID))
}

func TestListsHoldOnlyWhatTheActorMayReadOnEveryPage(t *testing.T) {
	t.Parallel()
	b := start(t)
	_, err := b.Namespaces.Create(t.Context(), b.Admin, "hidden")
	require.NoError(t, err)
	guest, shared := b.Nobody("Guest"), []string{"Ash", "cedar", "Elm"}
	for _, name := range []string{"Elm", "Dogwood", "cedar", "birch", "Ash"} {
		if a := b.Agent(name); slices.Contains(shared, name) {
			require.NoError(t, b.Access.Bind(t.Context(), guest.ID, access.Viewer, access.Agent(b.Namespace, a.ID)))
		}
	}
	pages := func(actor access.Actor) (names [][]string) {
		for r, more := (db.Range{Limit: 2}), true; more; {
			page, err := b.Agents.List(t.Context(), actor, b.Namespace, agent.Filter{}, r)
			require.NoError(t, err)
			names = append(names, namesOf(page.Items))
			r.Cursor, more = page.Next, page.Next != ""
		}
		return names
	}

	assert.Equal(t, [][]string{{"Ash", "birch"}, {"cedar", "Dogwood"}, {"Elm"}}, pages(b.Admin))
	assert.Equal(t, [][]string{{"Ash", "cedar"}, {"Elm"}}, pages(guest))
	key := b.Secret("Shared", apptest.Key)
	for _, role := range []access.Role{access.Viewer, access.Member} {
		require.NoError(t, b.Access.Bind(t.Context(), guest.ID, role, access.Secret(b.Namespace, key.ID)))
	}
	secrets, err := b.Secrets.List(t.Context(), guest, b.Namespace, "", db.Range{})
	require.NoError(t, err)
	assert.Equal(t, []secret.Secret{key}, secrets.Items, "two Roles on it list it once")
	configurations, err := b.Configurations.List(t.Context(), guest, b.Namespace, false, db.Range{})
	require.NoError(t, err)
	assert.Len(t, configurations.Items, len(shared), "a Role on an Agent reaches its Configuration")
	namespaces, err := b.Namespaces.List(t.Context(), guest, db.Range{})
	require.NoError(t, err)
	require.Len(t, namespaces.Items, 1)
	assert.Equal(t, b.Namespace, namespaces.Items[0].ID)
	_, err = b.Agents.List(t.Context(), b.Nobody("Stranger"), b.Namespace, agent.Filter{}, db.Range{})
	faulttest.Require(t, err, fault.Forbidden)
}

func namesOf(agents []agent.Agent) (names []string) {
	for _, a := range agents {
		names = append(names, a.Name)
	}
	return names
}
