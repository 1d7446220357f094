package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/web/webtest"
)

func rowOf(who access.Actor) string { return "#holder-" + who.ID }

// removeFrom presses the one button that takes a Role from someone.
func removeFrom(tab *webtest.Tab, who access.Actor) *webtest.Tab {
	return tab.Press("#" + tab.Find(rowOf(who)+" form button").AttrOr("id", ""))
}

func TestAccessIsGivenAndTakenOnEachPageThatListsHolders(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		page         func(site) string
		role         access.Role
		binding, why string
	}{
		"Installation": {func(site) string { return "/installation/access" }, access.Builder, "role_builder installation", "Builder on this Installation"},
		"Namespace":    {func(site) string { return "/access" }, access.Builder, "role_builder namespace", "Builder on this Namespace"},
		"Agent":        {func(s site) string { return "/agents/" + s.Agent("Triage").ID + "/access" }, access.Viewer, "role_viewer agent", "Viewer on this Agent"},
		"Secret":       {func(s site) string { return "/secrets/" + s.Secret("Team key", wrongKey).ID }, access.Owner, "role_owner secret", "Owner on this Secret"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			ada, tab := s.Enroll(s.Nobody(email)), s.Browser(s.Admin).Open(c.page(s))
			page := tab.URL.Path

			tab.Fill("Who", "<ada>").Fill("Role", string(c.role)).Press("#share-confirm")
			assert.Equal(t, http.StatusUnprocessableEntity, tab.Status)
			assert.True(t, tab.Has("#share[open]"))
			assert.Contains(t, tab.Error("Who"), "Nobody by that name")
			assert.Equal(t, "<ada>", tab.Value("Who"))

			tab.Fill("Who", " ADA@example.test ").Press("#share-confirm")
			assert.Equal(t, []string{c.binding}, s.rolesOf(email), "the Role outlived the refusal")
			assert.Contains(t, tab.Text(rowOf(ada)), c.why)

			assert.False(t, removeFrom(tab, ada).Has(rowOf(ada)))
			assert.Equal(t, page, tab.URL.Path)
			assert.Empty(t, s.rolesOf(email))
		})
	}
}

func TestARoleFromAboveIsExplainedAndNotRemovedHere(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	builder, page := s.person(access.Builder), "/secrets/"+s.Secret("Team key", wrongKey).ID
	tab := s.Browser(s.Admin).Open(page)

	assert.Contains(t, tab.Text(rowOf(builder)), "use its value")
	assert.Contains(t, tab.Text(rowOf(builder)), "Builder on the Namespace")
	assert.False(t, tab.Has(rowOf(builder)+" button"))
	assert.False(t, s.Browser(s.person(access.Member)).Open(page).Has("#holders button"))
}

func TestWhoeverGivesUpTheirLastRoleOnAnAgentIsLedAwayFromIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	shared := s.Agent("Triage")
	owner := s.Actor(email, access.Owner, access.Agent(s.Namespace, shared.ID))
	tab := s.Browser(owner).Open("/agents/" + shared.ID + "/access").Press("Give it up")

	assert.Equal(t, http.StatusOK, tab.Status)
	assert.Contains(t, tab.Text(flash), "Took the Role “Owner”")
	assert.Empty(t, s.rolesOf(email))
}

func TestNobodyGivesOrPutsInARoleWhatTheyDoNotHold(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	saveRole(s.Browser(s.Admin).Open("/access/roles/new"), "Doorkeeper", "read namespace", "administer namespace")
	s.Enroll(s.Nobody(email))
	tab := s.Browser(s.person(access.Role(s.idIn("roles WHERE name = 'Doorkeeper'")))).Open("/access")
	assert.Equal(t, []string{"Doorkeeper"}, tab.Texts("#roleId option"))
	assert.Equal(t, http.StatusForbidden, tab.Fill("Who", email).Fill("Role", string(access.Builder)).Press("#share-confirm").Status)
	assert.Empty(t, s.rolesOf(email))

	saveRole(tab.Open("/access/roles/new"), "Keyholder", "operate secret")
	assert.Contains(t, tab.Text("#problems"), "do not hold yourself")
	assert.Equal(t, "Keyholder", tab.Value("Role name"))
	assert.Equal(t, []string{"operate secret"}, ticked(tab))
}

func TestAServicePrincipalGetsARoleAndAKeyAndTakesBothWithIt(t *testing.T) {
	t.Parallel()
	for name, home := range map[string]string{"Namespace": "", "Installation": "/installation"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			tab := s.Browser(s.Admin).Open(home + "/access/service-principals")
			assert.Contains(t, tab.Text("main"), "No service principals")
			assert.Equal(t, home != "", tab.Has("#where"))
			assert.Equal(t, "Pipeline", tab.Fill("Name", "Pipeline").Press("#add-confirm").Text("h1"))

			tab.Fill("Role", string(access.Builder)).Press("Give Role")
			assert.Equal(t, []string{"role_builder namespace", "role_member namespace"}, s.rolesOf("Pipeline"))

			tab.Fill("Key name", "Nightly").Fill("Expires", "soon").Press("Create key")
			assert.Contains(t, tab.Error("Expires"), "lifetime")
			key := tab.Press("Create key").Value("#issued-key")
			holder, err := s.Accounts.KeyActor(t.Context(), key)
			require.NoError(t, err)
			assert.Equal(t, "Pipeline", holder.Name)
			assert.Equal(t, "Nightly", tab.Text("#keys td > strong"), "the name outlived the refusal")

			assert.Contains(t, tab.Press("#delete-confirm").Text("main"), "No service principals")
			assert.False(t, s.keyWorks(key))
		})
	}
}

func TestAPrincipalIsAddedWithItsRoleOrNotAtAll(t *testing.T) {
	t.Parallel()
	for page, label := range map[string]string{"/access/service-principals": "Name", "/installation/groups": "Group name"} {
		s := newSite(t)
		tab := s.Browser(s.Admin).Open(page).Fill(label, "staff").Fill("Role", "role_deleted").Press("#add-confirm")
		assert.True(t, tab.Has("#add[open]"))
		assert.Contains(t, tab.Error("Role"), "Choose a Role")
		assert.Zero(t, s.Count("principals WHERE name = 'staff'"))

		assert.Equal(t, "staff", tab.Fill("Role", string(access.Viewer)).Press("#add-confirm").Text("h1"))
		assert.Equal(t, []string{"role_viewer namespace"}, s.rolesOf("staff"))
	}
}

func TestAGroupListsItsMembersWhoHoldItsRolesUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ada := s.Enroll(s.Nobody(email))
	group := s.Browser(s.Admin).Open("/installation/groups").Fill("Group name", "staff").Press("#add-confirm")
	require.NoError(t, s.IAM.SetGroups(t.Context(), ada.ID, []string{"staff"}))

	person := group.Duplicate().Follow(email)
	assert.Equal(t, []string{"Member, through the group staff"}, person.Texts(heldRoles))
	assert.False(t, person.Has("#holdings table button"))

	assert.Contains(t, group.Press("#delete-confirm").Text("main"), "No groups")
	assert.Empty(t, person.Reload().Texts(heldRoles))
}
