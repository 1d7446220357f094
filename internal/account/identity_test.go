package account_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/account"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
)

func ada() account.Identity {
	return account.Identity{Issuer: "https://id.example.com", Subject: "ada", Email: email, EmailVerified: true}
}

func (f fixture) invited() account.Person {
	f.t.Helper()
	person, err := f.Accounts.Invite(f.t.Context(), f.Enroll(f.Admin), account.Invitation{Email: "Ada@Example.com"})
	require.NoError(f.t, err)
	return person
}

func (f fixture) signedInAs(who account.Identity) (personID string) {
	f.t.Helper()
	session, err := f.Accounts.SignInAs(f.t.Context(), who)
	require.NoError(f.t, err)
	actor, err := f.Accounts.SessionActor(f.t.Context(), session)
	require.NoError(f.t, err)
	return actor.ID
}

func TestAnIdentityTakesOverItsInvitationAndOutlivesItsEmail(t *testing.T) {
	t.Parallel()
	f := unclaimed(t)
	person, who := f.invited(), ada()
	assert.Equal(t, person.ID, f.signedInAs(who))
	assert.Zero(t, f.Count("sign_in_links"), "the invitation can no longer set a password")

	who.Email, who.EmailVerified = "lovelace@example.com", false
	assert.Equal(t, person.ID, f.signedInAs(who))
}

func TestAnAccountIsNotGivenToAnIdentityThatMayBeAnothers(t *testing.T) {
	t.Parallel()
	f := unclaimed(t)
	f.invited()
	unverified, namesake := ada(), ada()
	unverified.EmailVerified, namesake.Subject = false, "another"
	_, err := f.Accounts.SignInAs(t.Context(), unverified)
	require.ErrorContains(t, err, "did not confirm an email")

	f.signedInAs(ada())
	_, err = f.Accounts.SignInAs(t.Context(), namesake)
	require.ErrorContains(t, err, "belongs to another user")
	assert.Equal(t, 1, f.Count("sessions"))
}

func TestADisabledPersonCannotSignInByTheProvider(t *testing.T) {
	t.Parallel()
	f := unclaimed(t)
	_, err := f.Accounts.SetDisabled(t.Context(), f.Admin, f.invited().ID, true)
	require.NoError(t, err)
	_, err = f.Accounts.SignInAs(t.Context(), ada())
	faulttest.Require(t, err, fault.Forbidden)
	require.ErrorContains(t, err, "disabled")
	assert.Zero(t, f.Count("identities"))
}

func TestAGroupWithoutARoleAdmitsNobody(t *testing.T) {
	t.Parallel()
	f := unclaimed(t)
	_, err := f.IAM.AddGroup(t.Context(), f.Admin, "staff")
	require.NoError(t, err)
	who := ada()
	who.Groups = []string{"staff"}
	_, err = f.Accounts.SignInAs(t.Context(), who)
	require.ErrorContains(t, err, "invite you")
	assert.Zero(t, f.Count("identities"))
}
