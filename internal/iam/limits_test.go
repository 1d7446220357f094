package iam_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/iam"
)

func TestNobodyGivesOrTakesWhatTheyDoNotHold(t *testing.T) {
	t.Parallel()
	f, ctx := start(t), t.Context()
	key := access.Secret(f.Namespace, f.Secret("Key", apptest.Key).ID)
	steward := f.Holder(f.home, "administer namespace", "administer secret", "read secret")
	weak, strong, robot := f.role(f.home, "read secret"), f.role(f.home, "operate secret"), f.robot(f.home)
	binding, more := f.grant(robot.ID, access.SecretUser, key), apptest.Permissions("read secret", "operate secret")

	attempts := map[string]error{
		"give a custom Role":      errorOf(f.IAM.Grant(ctx, steward, f.home, steward.ID, strong)),
		"give on one Secret":      errorOf(f.IAM.Grant(ctx, steward, key, steward.ID, access.SecretUser)),
		"take a Role":             errorOf(f.IAM.Revoke(ctx, steward, f.home, binding.ID)),
		"create a Role":           errorOf(f.IAM.CreateRole(ctx, steward, f.home, iam.RoleInput{Permissions: more})),
		"widen a Role":            errorOf(f.IAM.UpdateRole(ctx, steward, f.home, weak, iam.RolePatch{Permissions: more})),
		"narrow a stronger Role":  errorOf(f.IAM.UpdateRole(ctx, steward, f.home, strong, iam.RolePatch{Permissions: more[:1]})),
		"delete a stronger Role":  f.IAM.DeleteRole(ctx, steward, f.home, strong),
		"make a stronger key":     errorOf(f.Accounts.IssueServiceKey(ctx, steward, robot.ID, account.KeyInput{Name: "CI"})),
		"delete a stronger robot": f.IAM.RemovePrincipal(ctx, steward, f.home, access.Service, robot.ID),
	}

	f.assertRefused(fault.Forbidden, "Secret permission “operate”, which you do not hold yourself. A Namespace admin can give it", attempts)
	assert.Equal(t, len(attempts), f.Count(`audit_events WHERE actor_id = ? AND outcome = 'refused'`, steward.ID))
	faulttest.Require(t, errorOf(f.IAM.Grant(ctx, steward, f.home, steward.ID, access.NamespaceAdmin)), fault.Forbidden)
	f.assertHolds(steward, key, "administer secret", "read secret")
	assert.NoError(t, errorOf(f.IAM.Grant(ctx, steward, f.home, robot.ID, weak)))
	assert.NoError(t, errorOf(f.Accounts.IssueServiceKey(ctx, steward, f.robot(f.home).ID, account.KeyInput{Name: "CI"})))
}

func TestNobodyBecomesOrShutsOutSomeoneStronger(t *testing.T) {
	t.Parallel()
	f, ctx := start(t), t.Context()
	clerk := f.Holder(access.Installation(), "administer installation", "administer namespace")
	direct, member := f.Enroll(f.Actor("Viewer", access.Viewer, f.home)), f.Enroll(f.Nobody("In a group"))
	group := f.group("staff", member)
	f.grant(group.ID, access.Viewer, f.home)
	disabled := f.Enroll(f.Actor("Leaver", access.Viewer, f.home))
	require.NoError(t, errorOf(f.Accounts.SetDisabled(ctx, f.Admin, disabled.ID, true)))

	f.assertRefused(fault.Forbidden, "which you do not hold yourself", map[string]error{
		"link":                 errorOf(f.Accounts.NewLink(ctx, clerk, direct.ID)),
		"link through a group": errorOf(f.Accounts.NewLink(ctx, clerk, member.ID)),
		"disable":              errorOf(f.Accounts.SetDisabled(ctx, clerk, direct.ID, true)),
		"enable":               errorOf(f.Accounts.SetDisabled(ctx, clerk, disabled.ID, false)),
		"invite with a Role":   errorOf(f.Accounts.Invite(ctx, clerk, account.Invitation{Email: "new@example.com", RoleID: access.InstallationAdmin})),
		"delete a group":       f.IAM.RemovePrincipal(ctx, clerk, access.Installation(), access.Group, group.ID),
	})
	assert.Zero(t, f.Count(`people WHERE email_key = 'new@example.com'`))
	faulttest.Require(t, errorOf(f.Accounts.IssueServiceKey(ctx, f.Admin, direct.ID, account.KeyInput{Name: "As them"})), fault.InvalidRequest)
}

func TestNoBindingCrossesNamespaces(t *testing.T) {
	t.Parallel()
	f, ctx := start(t), t.Context()
	created, err := f.Namespaces.Create(ctx, f.Admin, "other")
	require.NoError(t, err)
	other, person, a := access.Namespace(created.ID), f.Nobody("Ada"), f.Agent("Triage")
	robot, role := f.robot(f.home), f.role(f.home, "read agent")
	neighbour, binding := f.Actor("Neighbour", access.NamespaceAdmin, other), f.grant(person.ID, role, f.home)

	f.assertRefused(fault.InvalidRequest, "", map[string]error{
		"a service principal":      errorOf(f.IAM.Grant(ctx, f.Admin, other, robot.ID, access.Viewer)),
		"one on the Installation":  errorOf(f.IAM.Grant(ctx, f.Admin, access.Installation(), robot.ID, access.Viewer)),
		"a Role":                   errorOf(f.IAM.Grant(ctx, f.Admin, other, person.ID, role)),
		"the Installation's admin": errorOf(f.IAM.Grant(ctx, f.Admin, other, person.ID, access.InstallationAdmin)),
		"a Role that reaches out":  errorOf(f.IAM.CreateRole(ctx, f.Admin, other, iam.RoleInput{Permissions: apptest.Permissions("create namespace")})),
		"a Namespace": errorOf(f.IAM.CreateBinding(ctx, neighbour, other, iam.BindingInput{
			SubjectKind: iam.Identity, SubjectID: neighbour.ID, RoleID: access.Viewer, ResourceKind: access.KindNamespace, ResourceID: f.Namespace,
		})),
	})
	f.assertRefused(fault.NotFound, "There is no such", map[string]error{
		"an Agent":       errorOf(f.IAM.Grant(ctx, neighbour, access.Agent(other.ID, a.ID), neighbour.ID, access.Owner)),
		"take a Role":    errorOf(f.IAM.Revoke(ctx, neighbour, other, binding.ID)),
		"edit a Role":    errorOf(f.IAM.UpdateRole(ctx, neighbour, other, role, iam.RolePatch{Name: new("Ours")})),
		"delete a robot": f.IAM.RemovePrincipal(ctx, neighbour, other, access.Service, robot.ID),
	})
}

func TestTheLastAdministratorStays(t *testing.T) {
	t.Parallel()
	f, ctx, everything := start(t), t.Context(), access.Installation()
	binding := f.grant(f.Enroll(f.Admin).ID, access.InstallationAdmin, everything)
	// None of these is sure to be able to get in.
	robot, disabled := f.robot(everything), f.Enroll(f.Actor("Leaver", access.InstallationAdmin, everything))
	f.grant(robot.ID, access.InstallationAdmin, everything)
	f.grant(f.group("admins", f.Enroll(f.Nobody("In a group"))).ID, access.InstallationAdmin, everything)
	require.NoError(t, errorOf(f.Accounts.Invite(ctx, f.Admin, account.Invitation{Email: "new@example.com", RoleID: access.InstallationAdmin})))
	require.NoError(t, errorOf(f.Accounts.SetDisabled(ctx, f.Admin, disabled.ID, true)))

	f.assertRefused(fault.ResourceConflict, "last Installation admin", map[string]error{
		"give up the Role": errorOf(f.IAM.Revoke(ctx, f.Admin, everything, binding.ID)),
		"take the Role":    errorOf(f.IAM.Revoke(ctx, robot.Actor(), everything, binding.ID)),
		"disable":          errorOf(f.Accounts.SetDisabled(ctx, robot.Actor(), f.Admin.ID, true)),
	})
	assert.Equal(t, 3, f.Count(`audit_events WHERE outcome = 'refused'`))

	require.NoError(t, errorOf(f.Accounts.SetDisabled(ctx, f.Admin, disabled.ID, false)))
	assert.NoError(t, errorOf(f.IAM.Revoke(ctx, f.Admin, everything, binding.ID)))
}

func TestTheOnlyAdministratorStaysThoughItHasNeverSignedIn(t *testing.T) {
	t.Parallel()
	f, ctx, everything := start(t), t.Context(), access.Installation()
	robot := f.robot(everything).Actor()
	f.grant(robot.ID, access.InstallationAdmin, everything)
	require.NoError(t, f.Access.Disarm(ctx, f.Admin.ID))

	faulttest.Require(t, f.IAM.RemovePrincipal(ctx, robot, everything, access.Service, robot.ID), fault.ResourceConflict)

	invited, err := f.Accounts.Invite(ctx, robot, account.Invitation{Email: "new@example.com", RoleID: access.InstallationAdmin})
	require.NoError(t, err)
	faulttest.Require(t, f.Accounts.Uninvite(ctx, robot, invited.ID), fault.ResourceConflict)
}

func TestAnAgentCanBeGivenOnlyTheUseOfItsOwnSecrets(t *testing.T) {
	t.Parallel()
	f, ctx := start(t), t.Context()
	a, use := f.Agent("Triage"), f.role(f.home, "operate secret")
	own, other := access.Secret(f.Namespace, a.HarnessAuth.SecretID()), access.Secret(f.Namespace, f.Secret("Other", apptest.Key).ID)

	f.assertRefused(fault.InvalidRequest, "a Secret that it is bound to", map[string]error{
		"another Secret": errorOf(f.IAM.Grant(ctx, f.Admin, other, a.ServicePrincipalID, use)),
		"every Secret":   errorOf(f.IAM.Grant(ctx, f.Admin, f.home, a.ServicePrincipalID, use)),
		"more than use":  errorOf(f.IAM.Grant(ctx, f.Admin, own, a.ServicePrincipalID, access.Owner)),
	})
	faulttest.Require(t, errorOf(f.Accounts.IssueServiceKey(ctx, f.Admin, a.ServicePrincipalID, account.KeyInput{Name: "CI"})), fault.InvalidRequest)
	f.grant(a.ServicePrincipalID, use, own)
	f.assertHolds(a.Principal(), own, "operate secret")
}
