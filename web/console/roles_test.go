package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/iam"
	"berth/web/webtest"
)

// saveRole posts a Role's form with these boxes ticked, and no others.
func saveRole(tab *webtest.Tab, name string, permissions ...string) *webtest.Tab {
	boxes := tab.Find("[type=checkbox]").RemoveAttr("checked")
	for _, permission := range permissions {
		boxes.Filter(`[value="`+permission+`"]`).SetAttr("checked", "")
	}
	return tab.Fill("Role name", name).Press("Save Role")
}

func ticked(tab *webtest.Tab) []string {
	return attributes(tab.Find("#permissions [checked]"), "value")
}

func TestARoleIsCreatedChangedAndDeleted(t *testing.T) {
	t.Parallel()
	for name, home := range map[string]string{"Namespace": "", "Installation": "/installation"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			tab := s.Browser(s.Admin).Open(home + "/access/roles").Follow("Create Role")
			assert.Equal(t, home != "", tab.Has("#may-administer-installation"))
			saveRole(tab, " Releaser ", "read agent", "deploy agent")
			assert.True(t, strings.HasSuffix(tab.URL.Path, "/console"+home+"/access/roles"), tab.URL)
			assert.Contains(t, tab.Text("tr:contains(Releaser)"), "Agent: see · deploy")

			assert.ElementsMatch(t, []string{"read agent", "deploy agent"}, ticked(tab.Follow("Releaser")))
			saveRole(tab, "Watcher", "read agent").Follow("Watcher")
			assert.Equal(t, []string{"read agent"}, ticked(tab))

			assert.NotContains(t, tab.Press("Delete Role").Text("table"), "Watcher")
		})
	}
}

func TestARefusedRoleKeepsItsNameAndTicks(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := saveRole(s.Browser(s.Admin).Open("/access/roles/new"), "", "operate secret")
	assert.Equal(t, http.StatusUnprocessableEntity, tab.Status)
	assert.Contains(t, tab.Error("Role name"), "Enter")
	assert.Equal(t, []string{"operate secret"}, ticked(tab))

	saveRole(saveRole(tab, "Keyholder", "operate secret").Follow("Keyholder"), "Emptied")
	assert.Contains(t, tab.Text("#permissions-notes"), "at least one permission")
	assert.Equal(t, "Emptied", tab.Value("Role name"))
	assert.Equal(t, "Keyholder", tab.Text("h1"))
	assert.Empty(t, ticked(tab))
	assert.Equal(t, []string{"operate secret"}, ticked(tab.Reload()))
}

func TestARoleThatIsHeldIsNotDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := saveRole(s.Browser(s.Admin).Open("/access/roles/new"), "Watcher", "read agent")
	s.person(access.Role(s.idIn("roles WHERE name = 'Watcher'")))

	assert.Contains(t, tab.Follow("Watcher").Press("Delete Role").Text("main"), "“Someone else” still holds this Role")
}

func TestARoleThatCannotBeChangedHereIsOnlyShown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	saveRole(s.Browser(s.Admin).Open("/installation/access/roles/new"), "Auditor", "read agent")
	tab := s.Browser(s.person(access.NamespaceAdmin))
	for _, name := range []string{"Member", "Auditor"} {
		tab.Open("/access/roles").Follow(name)
		assert.Contains(t, ticked(tab), "read agent")
		assert.True(t, tab.Locked("#may-read-agent"))
		assert.False(t, tab.Has("main button"), name)
	}
	assert.NotContains(t, s.Browser(s.person(access.Viewer)).Open("/access/roles").Texts("main a"), "Create Role")
}

func TestSavingARoleKeepsThePermissionsThatTheConsoleHasNoWordsFor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	role, err := s.IAM.CreateRole(t.Context(), s.Admin, access.Namespace(s.Namespace), iam.RoleInput{
		Name:        new("From the API"),
		Permissions: access.Permissions{{Action: access.Read, Kind: access.KindAgent}, {Action: access.Deploy, Kind: access.KindSecret}},
	})
	require.NoError(t, err)
	tab := s.Browser(s.Admin).Open("/access/roles/" + string(role.ID))

	saveRole(tab, "Renamed", ticked(tab)...)
	saved, err := s.IAM.Role(t.Context(), s.Admin, access.Namespace(s.Namespace), role.ID)
	require.NoError(t, err)
	assert.Equal(t, "Renamed", saved.Name)
	assert.ElementsMatch(t, role.Permissions, saved.Permissions)
}
