package iam_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/iam"
)

func TestNoActionImpliesAnother(t *testing.T) {
	t.Parallel()
	f := start(t)
	a := f.Agent("Triage")

	for _, action := range access.Actions()[1:] {
		permission := string(action) + " agent"
		holder := f.Holder(f.home, permission)
		f.assertHolds(holder, access.Agent(f.Namespace, a.ID), permission)
		f.assertHolds(holder, access.Configuration(f.Namespace, a.ConfigurationID))
		_, err := f.Agents.Get(t.Context(), holder, f.Namespace, a.ID)
		assert.Equal(t, action == access.Read, err == nil, permission)
	}
}

func TestAnOwnerSharesOneAgentAndTakesItBack(t *testing.T) {
	t.Parallel()
	f, ctx := start(t), t.Context()
	owner, guest, another := f.Actor("Owner", access.Member, f.home), f.Nobody("guest@example.com"), f.Agent("Another")
	config, err := f.Configurations.Create(ctx, owner, f.Namespace, configuration.Input{Kind: configuration.KindAgent, Values: apptest.Values()})
	require.NoError(t, err)
	a, err := f.Agents.Create(ctx, owner, f.Namespace, agent.Input{Name: "Mine", ConfigurationID: config.ID})
	require.NoError(t, err)
	shared := access.Agent(f.Namespace, a.ID)
	var everything []string
	for _, action := range access.Actions()[1:] {
		everything = append(everything, string(action)+" agent", string(action)+" configuration")
	}

	for role, permissions := range map[access.Role][]string{
		access.Owner:    everything,
		access.Operator: {"read agent", "operate agent", "deploy agent"},
		access.Viewer:   {"read agent", "read configuration"},
	} {
		binding, err := f.IAM.Grant(ctx, owner, shared, " Guest@Example.com ", role)
		require.NoError(t, err)
		f.assertHolds(guest, shared, permissions...)
		f.assertHolds(guest, access.Agent(f.Namespace, another.ID))
		_, err = f.IAM.Grant(ctx, guest, shared, f.Admin.ID, access.Viewer)
		assert.Equal(t, role == access.Owner, err == nil, "sharing it on as %s", role)

		require.NoError(t, errorOf(f.IAM.Revoke(ctx, owner, f.home, binding.ID)))
		f.assertHolds(guest, shared)
		f.assertHolds(guest, access.Configuration(f.Namespace, config.ID))
	}
	offer, err := f.IAM.Offer(ctx, owner, shared)
	require.NoError(t, err)
	assert.Len(t, offer.Roles, 3)
	assert.NotContains(t, offer.Subjects, access.Principal{ID: guest.ID, Kind: access.Person, Name: guest.Name}, "a stranger to the Namespace")
	faulttest.Require(t, errorOf(f.IAM.Grant(ctx, owner, shared, guest.ID, access.NamespaceAdmin)), fault.InvalidRequest, "/roleId")
}

func TestEditingARoleChangesWhatItsHoldersMayDo(t *testing.T) {
	t.Parallel()
	f, ctx := start(t), t.Context()
	role, person := f.role(f.home, "read agent", "deploy agent"), f.Nobody("Ada")
	binding := f.grant(person.ID, role, f.home)
	assert.Equal(t, binding, f.grant(person.ID, role, f.home), "giving it again changes nothing")

	require.NoError(t, errorOf(f.IAM.UpdateRole(ctx, f.Admin, f.home, role, iam.RolePatch{Permissions: apptest.Permissions("read secret", "read secret")})))

	f.assertHolds(person, f.home, "read secret")
	f.assertRefused(fault.ResourceConflict, "", map[string]error{
		"delete while held":   f.IAM.DeleteRole(ctx, f.Admin, f.home, role),
		"take a name":         errorOf(f.IAM.UpdateRole(ctx, f.Admin, f.home, role, iam.RolePatch{Name: new("viewer")})),
		"edit a built-in":     errorOf(f.IAM.UpdateRole(ctx, f.Admin, access.Installation(), access.Viewer, iam.RolePatch{Name: new("Reader")})),
		"edit one from above": errorOf(f.IAM.UpdateRole(ctx, f.Admin, f.home, f.role(access.Installation(), "read agent"), iam.RolePatch{Name: new("Ours")})),
	})
	require.NoError(t, errorOf(f.IAM.Revoke(ctx, f.Admin, f.home, binding.ID)))
	assert.NoError(t, f.IAM.DeleteRole(ctx, f.Admin, f.home, role))
}

func TestAGroupsRolesLastAsLongAsTheMembership(t *testing.T) {
	t.Parallel()
	f := start(t)
	person := f.Nobody("Ada")
	f.grant(f.group("staff", person).ID, f.role(f.home, "read agent"), f.home)
	f.assertHolds(person, f.home, "read agent")

	require.NoError(t, f.IAM.SetGroups(t.Context(), person.ID, []string{"Staff", "unknown"}))

	f.assertHolds(person, f.home)
}

func TestHoldersAndHoldingsGiveEveryReason(t *testing.T) {
	t.Parallel()
	f, ctx := start(t), t.Context()
	a, ada := f.Agent("Triage"), f.Nobody("Ada")
	target := access.Agent(f.Namespace, a.ID)
	direct, inherited := f.grant(ada.ID, access.Operator, target), f.grant(f.group("staff", ada).ID, access.Viewer, f.home)
	f.Holder(f.home, "create agent", "read secret")

	first, err := f.IAM.Holders(ctx, ada, target, db.Range{Limit: 2})
	require.NoError(t, err)
	rest, err := f.IAM.Holders(ctx, ada, target, db.Range{Cursor: first.Next})
	require.NoError(t, err)
	holdings, err := f.IAM.Holdings(ctx, ada, ada.ID, db.Range{})
	require.NoError(t, err)

	var names []string
	for _, holder := range append(first.Items, rest.Items...) {
		names = append(names, holder.Principal.Name)
	}
	assert.Equal(t, []string{"Ada", "Administrator", "staff"}, names)
	assert.Equal(t, []iam.Binding{direct, inherited}, first.Items[0].Bindings)
	assert.Equal(t, apptest.Permissions("read agent", "operate agent", "deploy agent", "read configuration"), first.Items[0].Permissions)
	require.Len(t, holdings.Items, 2)
	assert.Equal(t, inherited, holdings.Items[0].Binding)
	assert.Equal(t, "Triage", holdings.Items[1].ResourceName)
}
