package account_test

import (
	"context"
	"crypto/sha256"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/iam"
)

func errorOf[T any](_ T, err error) error { return err }

// invite adds a Viewer of the default Namespace, and returns their link.
func (f fixture) invite(by access.Actor, email string) (access.Actor, string) {
	f.t.Helper()
	person, err := f.Accounts.Invite(f.t.Context(), by, account.Invitation{Email: email, RoleID: access.Viewer, NamespaceID: f.Namespace})
	require.NoError(f.t, err)
	link, err := f.Accounts.NewLink(f.t.Context(), by, person.ID)
	require.NoError(f.t, err)
	return person.Actor(), link.Token
}

func TestDisablingEndsEveryWayInAndEnablingBringsBackOnlyRoles(t *testing.T) {
	t.Parallel()
	f, ctx := unclaimed(t), t.Context()
	person, invitation := f.invite(f.Admin, email)
	session, err := f.redeem(invitation, "", password)
	require.NoError(t, err)
	key, err := f.Accounts.IssueOwnKey(ctx, person, account.KeyInput{Name: "Laptop"})
	require.NoError(t, err)
	link, err := f.Accounts.NewLink(ctx, f.Admin, person.ID)
	require.NoError(t, err)

	require.NoError(t, errorOf(f.Accounts.SetDisabled(ctx, f.Admin, person.ID, true)))

	faulttest.Require(t, errorOf(f.signIn(email, password)), fault.Unauthenticated)
	faulttest.Require(t, errorOf(f.Namespaces.Get(ctx, person, f.Namespace)), fault.Forbidden)
	faulttest.Require(t, errorOf(f.Accounts.IssueOwnKey(ctx, person, account.KeyInput{Name: "Late"})), fault.Forbidden)
	faulttest.Require(t, errorOf(f.Accounts.NewLink(ctx, f.Admin, person.ID)), fault.ResourceConflict)
	faulttest.Require(t, f.Accounts.Uninvite(ctx, f.Admin, person.ID), fault.ResourceConflict)

	require.NoError(t, errorOf(f.Accounts.SetDisabled(ctx, f.Admin, person.ID, false)))

	f.requireEnded(session)
	faulttest.Require(t, errorOf(f.Accounts.KeyActor(ctx, key.Value)), fault.Unauthenticated)
	faulttest.Require(t, errorOf(f.Accounts.LinkHolder(ctx, link.Token)), fault.NotFound)
	assert.NoError(t, errorOf(f.Namespaces.Get(ctx, person, f.Namespace)))
}

func TestALinkIsWorthNoMoreThanItsIssuerHoldsNow(t *testing.T) {
	t.Parallel()
	f, ctx := unclaimed(t), t.Context()
	for name, change := range map[string]func(issuer, holder access.Actor) error{
		"demoted": func(issuer, _ access.Actor) error { return f.Access.Unbind(ctx, issuer.ID, access.Installation().ID) },
		"disabled": func(issuer, _ access.Actor) error {
			return errorOf(f.Accounts.SetDisabled(ctx, f.Admin, issuer.ID, true))
		},
		"outranked": func(_, holder access.Actor) error {
			return f.Access.Bind(ctx, holder.ID, access.InstallationAdmin, access.Installation())
		},
		"replaced": func(_, holder access.Actor) error { return errorOf(f.Accounts.NewLink(ctx, f.Admin, holder.ID)) },
	} {
		issuer := f.Holder(access.Installation(), "administer installation")
		require.NoError(t, f.Access.Bind(ctx, issuer.ID, access.NamespaceAdmin, access.Namespace(f.Namespace)))
		holder, link := f.invite(issuer, name+"@example.com")
		require.NoError(t, errorOf(f.Accounts.LinkHolder(ctx, link)), name)
		f.Enroll(issuer)

		require.NoError(t, change(issuer, holder), name)

		assert.True(t, fault.Is(errorOf(f.redeem(link, "", password)), fault.NotFound), name)
	}
}

func TestChangingThePasswordEndsEveryOtherSession(t *testing.T) {
	t.Parallel()
	const next = "a longer password than before"
	f, session := claimed(t)
	person, err := f.Accounts.SessionActor(t.Context(), session)
	require.NoError(t, err)
	_, err = f.Accounts.ChangePassword(t.Context(), person, account.PasswordChange{Current: "a guess", New: next}, address)
	faulttest.Require(t, err, fault.InvalidRequest, "/current")
	withdrawn, stop := f.Access.Withdrawals()
	defer stop()

	renewed, err := f.Accounts.ChangePassword(t.Context(), person, account.PasswordChange{Current: password, New: next}, address)

	require.NoError(t, err)
	f.requireEnded(session)
	assert.Len(t, withdrawn, 1, "open streams are told")
	require.NoError(t, errorOf(f.Accounts.SessionActor(t.Context(), renewed)))
	faulttest.Require(t, errorOf(f.signIn(email, password)), fault.Unauthenticated)
	assert.NoError(t, errorOf(f.signIn(email, next)))
}

func TestEachLossOfAccessIsSignalledAtOnce(t *testing.T) {
	t.Parallel()
	f, ctx := unclaimed(t), t.Context()
	home, person := access.Namespace(f.Namespace), f.Enroll(f.Nobody(email))
	role, err := f.IAM.CreateRole(ctx, f.Admin, home, iam.RoleInput{Permissions: access.Permissions{{Action: access.Read, Kind: access.KindAgent}}})
	require.NoError(t, err)
	binding, err := f.IAM.Grant(ctx, f.Admin, home, person.ID, role.ID)
	require.NoError(t, err)
	robot, err := f.IAM.AddServicePrincipal(ctx, f.Admin, home, iam.PrincipalInput{})
	require.NoError(t, err)
	key, err := f.Accounts.IssueAdminKey(ctx, account.KeyInput{Name: "CI"})
	require.NoError(t, err)

	for name, withdraw := range map[string]func() error{
		"sign out":     func() error { return f.Accounts.SignOut(ctx, person, "token") },
		"disable":      func() error { return errorOf(f.Accounts.SetDisabled(ctx, f.Admin, person.ID, true)) },
		"revoke a key": func() error { return f.Accounts.RevokeKey(ctx, f.Admin, key.ID) },
		"take a Role":  func() error { return errorOf(f.IAM.Revoke(ctx, f.Admin, home, binding.ID)) },
		"edit a Role":  func() error { return errorOf(f.IAM.UpdateRole(ctx, f.Admin, home, role.ID, iam.RolePatch{})) },
		"leave a group": func() error {
			return f.DB.Write(ctx, func(ctx context.Context) error { return f.IAM.SetGroups(ctx, person.ID, nil) })
		},
		"delete a robot": func() error { return f.IAM.RemovePrincipal(ctx, f.Admin, home, access.Service, robot.ID) },
	} {
		withdrawn, stop := f.Access.Withdrawals()
		require.NoError(t, withdraw(), name)
		assert.Len(t, withdrawn, 1, name)
		stop()
	}
}

func TestAKeyIsKeptAsAHashWithItsLifetime(t *testing.T) {
	t.Parallel()
	f := unclaimed(t)
	issue := func(seconds int64) (account.IssuedKey, error) {
		return f.Accounts.IssueOwnKey(t.Context(), f.Enroll(f.Admin), account.KeyInput{Name: "Laptop", ExpiresIn: &seconds})
	}

	key, err := issue(3600)

	require.NoError(t, err)
	hash := sha256.Sum256([]byte(key.Value))
	assert.Equal(t, 1, f.Count(`api_keys WHERE token_hash = ?`, hash[:]))
	assert.Equal(t, time.Hour, key.ExpiresAt.Sub(key.CreatedAt))
	for _, seconds := range []int64{0, -1, 1 << 62} {
		faulttest.Require(t, errorOf(issue(seconds)), fault.InvalidRequest, "/expiresIn")
	}
}
