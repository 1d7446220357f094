package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/web/webtest"
)

const (
	peoplePage = "/installation/people"
	flash      = "main [role=status]"
	heldRoles  = "#holdings .reason > span"
)

// rolesOf lists a principal's bindings as "role scope".
func (s site) rolesOf(name string) []string {
	s.t.Helper()
	return s.column(`
		SELECT role_id || ' ' || scope_kind FROM access_bindings
		WHERE subject_id = (SELECT id FROM principals WHERE name = ?) ORDER BY 1`, name)
}

func (s site) invite(address string) *webtest.Tab {
	s.t.Helper()
	return s.Browser(s.Admin).Open(peoplePage).Fill("Email", address).Press("Create invitation")
}

// keyWorks reports whether an API key is accepted.
func (s site) keyWorks(key string) bool {
	s.t.Helper()
	_, err := s.Accounts.KeyActor(s.t.Context(), key)
	require.NoError(s.t, fault.Ignore(err, fault.Unauthenticated))
	return err == nil
}

func TestAnInvitationsLinkIsShownOnceAndEndsWithTheNextOrAWithdrawal(t *testing.T) {
	t.Parallel()
	s := newSiteWith(t, webtest.Options{Prefix: "/tools/agents"})
	tab := s.invite(" " + email + " ")
	first := tab.Value("#one-time-link")
	assert.Equal(t, email, s.Visitor().Go(first).Value("Email"))
	assert.Equal(t, []string{"role_member namespace"}, s.rolesOf(email))
	assert.Contains(t, tab.Header.Get("Cache-Control"), "no-store")

	assert.Contains(t, tab.Open(peoplePage).Text("#results"), email+"Invited")
	assert.False(t, tab.Follow(email).Has("#one-time-link"))
	second := tab.Press("New invitation link").Value("#one-time-link")
	assert.Equal(t, http.StatusNotFound, s.Visitor().Go(first).Status)
	assert.Equal(t, http.StatusOK, s.Visitor().Go(second).Status)

	assert.NotContains(t, tab.Press("Withdraw").Text("#results"), email)
	assert.Equal(t, http.StatusNotFound, s.Visitor().Go(second).Status)
	assert.Empty(t, s.rolesOf(email))
}

func TestARefusedInvitationKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.invite(email).Open(peoplePage)
	tab.Fill("Role", string(access.Builder)).Choose("Where", "The Installation: every Namespace")
	for typed, says := range map[string]string{"ada": "must look like", "ADA@example.test": "already has an account"} {
		tab.Fill("Email", typed).Press("Create invitation")
		assert.Equal(t, http.StatusUnprocessableEntity, tab.Status)
		assert.True(t, tab.Has("#invite[open]"))
		assert.Contains(t, tab.Error("Email"), says)
		assert.Equal(t, typed, tab.Value("Email"))
	}

	mend := s.FailWrites("INSERT ON access_bindings")
	assert.Contains(t, tab.Fill("Email", "bo@example.test").Press("Create invitation").Text("#problems"), "Request ID")
	mend()
	tab.Press("Create invitation")
	assert.Equal(t, []string{"role_builder installation"}, s.rolesOf("bo@example.test"))
}

func TestPeopleAreSearchedByEmail(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.invite(email).Open(peoplePage)

	assert.Equal(t, []string{email}, tab.Fill("#search", "ADA@").Press("Search").Texts("#results td a"))
	assert.Contains(t, tab.Fill("#search", "zebra").Press("Search").Text("#results"), "No people match")
}

func TestAPersonIsGivenARoleAndLosesIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ada := s.Enroll(s.Nobody(email))
	tab := s.Browser(s.Admin).Open(peoplePage + "/" + ada.ID)
	assert.Contains(t, tab.Text("#holdings"), "No Role yet")

	tab.Fill("Role", "role_deleted").Choose("Where", "The Installation: every Namespace").Press("Give Role")
	assert.Contains(t, tab.Error("Role"), "Choose a Role")
	assert.Equal(t, "installation", tab.Value("Where"))

	tab.Fill("Role", string(access.InstallationAdmin)).Choose("Where", "default").Press("Give Role")
	assert.Equal(t, []string{"role_installation_admin installation"}, s.rolesOf(email))
	assert.Equal(t, []string{"Installation admin"}, tab.Texts(heldRoles))

	assert.Equal(t, email, tab.Press("Remove").Text("h1"))
	assert.Empty(t, s.rolesOf(email))
}

func TestDisablingAPersonEndsTheirSessionAndKeys(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ada := s.Actor(email, access.Member, access.Namespace(s.Namespace))
	hers, key := s.Browser(ada).Open("/agents"), s.APIKey(ada)
	tab := s.Browser(s.Admin).Open(peoplePage).Follow(email)
	assert.Contains(t, tab.Text("#keys"), "Test key")

	assert.Equal(t, "Disabled", tab.Press("Disable person").Text("main .badge"))
	assert.Equal(t, "Sign in", hers.Reload().Text("h1"))
	assert.False(t, s.keyWorks(key))

	assert.Equal(t, "Active", tab.Press("Enable").Text("main .badge"))
	assert.Equal(t, "Agents", s.Browser(ada).Open("/agents").Text("h1"))
	assert.Equal(t, "Set a new password", s.Visitor().Go(tab.Press("Password reset link").Value("#one-time-link")).Text("h1"))
}

func TestTheLastAdministratorStays(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, button := range []string{"Disable person", "Give it up"} {
		tab := s.Browser(s.Admin).Open(peoplePage + "/" + s.Admin.ID).Press(button)
		assert.Equal(t, http.StatusConflict, tab.Status, button)
		assert.Contains(t, tab.Text("main"), "last")
	}
	assert.Equal(t, http.StatusOK, s.Browser(s.Admin).Open(peoplePage).Status)
}

func TestOnesOwnKeyIsShownOnceAndRevoked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.person(access.Member)).Open("/account")
	assert.Equal(t, []string{"Member"}, tab.Texts(heldRoles))
	assert.False(t, tab.Has("#holdings button"))

	tab.Choose("Expires", "Never").Press("Create key")
	assert.Contains(t, tab.Error("Key name"), "Enter")
	assert.True(t, tab.Has("#keys dialog[open]"))

	key := tab.Fill("Key name", "Nightly <build>").Press("Create key").Value("#issued-key")
	assert.True(t, s.keyWorks(key))
	assert.False(t, tab.Has("dialog[open]"))
	assert.Contains(t, tab.Text("#keys tbody"), "Never", "the lifetime outlived the refusal")
	assert.NotContains(t, tab.Open("/account").HTML, key)
	assert.NotContains(t, s.Logs.String(), key)
	assert.Equal(t, "Nightly <build>", tab.Text("#keys td > strong"))

	assert.Contains(t, tab.Press("Revoke key").Text("#keys"), "No API keys")
	assert.False(t, s.keyWorks(key))
}

func TestChangingOnesPasswordEndsEveryOtherSession(t *testing.T) {
	t.Parallel()
	const changed = "thirteen short egrets"
	s := newSite(t)
	tab := s.claim().Open("/account")
	other := signIn(s.Visitor().Open("/agents"), password)

	tab.Fill("Current password", "a mistyped password").Fill("New password", changed).Press("Change password")
	assert.Contains(t, tab.Error("Current password"), "not right")
	assert.NotContains(t, tab.HTML, changed)
	tab.Fill("Current password", password).Fill("New password", "short").Press("Change password")
	assert.Contains(t, tab.Error("New password"), "12 characters")

	tab.Fill("Current password", password).Fill("New password", changed).Press("Change password")
	assert.Contains(t, tab.Text(flash), "Changed your password")
	assert.Equal(t, "Sign in", other.Reload().Text("h1"))
	assert.Equal(t, "Agents", signIn(other, changed).Text("h1"))
}
