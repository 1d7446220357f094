package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/checkout"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
)

const tokenSecret = "Token Secret (optional)"

func TestARepositoryIsTriedRegisteredEditedAndDeletedWithoutJavaScript(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	host := gittest.New(t)
	upstream := host.Empty("api", "trunk")
	s.Secret("API token", gittest.Token)
	tab := s.Browser(s.Admin).Open("/repositories").Follow("#register")

	tab.Fill("Repository name", " <b>api</b> ").Fill("URL", "git@example.com:acme/api.git").Fill("Setup script", "make deps")
	tab.Tick("#git-read", false).Tick("#git-write", false).Press("#save")
	assert.Contains(t, tab.Error("URL"), "https://example.com/acme/api.git")
	assert.Contains(t, tab.Text("#allowedProfiles"), "Choose at least one")
	assert.Contains(t, tab.Fill("URL", upstream.URL).Press("#test").Error(tokenSecret), "asks for a token")
	assert.Contains(t, tab.Fill(tokenSecret, "api TOKEN").Press("#test").Text("#test-result"), "no commits yet")
	assert.Zero(t, s.Count("repositories"))

	require.Equal(t, "<b>api</b>", tab.Tick("#git-full", true).Press("#save").Text("h1"))
	assert.Equal(t, []string{"Full", "make deps"}, []string{tab.Text("#profiles"), tab.Text("pre")})
	upstream.Commit("trunk", map[string]string{"README.md": "Hello"})
	assert.Contains(t, tab.Press("#test").Text("#test-result"), "default branch is trunk")
	mend := host.Fail(http.StatusNotFound)
	assert.Contains(t, tab.Press("#test").Text("#url"), "no such repository")
	mend()
	assert.NotContains(t, tab.HTML+s.Logs.String(), gittest.Token)

	tab.Follow("#edit")
	assert.Equal(t, []string{"API token", "make deps"}, []string{tab.Value(tokenSecret), tab.Value("Setup script")})
	tab.Fill(tokenSecret, "").Tick("#git-read", true).Press("#save")
	assert.Equal(t, "Read, Full", tab.Text("#profiles"))
	assert.Contains(t, tab.Press("#test").Text("#secret"), "asks for a token")
	assert.Contains(t, tab.Press("Delete repository").Text("main"), "No repositories yet")
}

func TestAStaleEditDoesNotSilentlyBringBackAProfile(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	editor := "/repositories/" + s.offer("api", repository.Profiles()...).ID + "/edit"
	first, second := s.Browser(s.Admin).Open(editor), s.Browser(s.Admin).Open(editor)
	first.Tick("#git-full", false).Press("#save")

	second.Fill("Description (optional)", "Ours").Press("#save")
	assert.Contains(t, second.Text("main"), "It now permits Read or Contribute, at")
	assert.Equal(t, "Ours", second.Value("Description (optional)"))
	assert.Equal(t, "Read, Contribute, Full", second.Press("#save").Text("#profiles"))
}

func TestARepositorysPagesOfferOnlyWhatTheirViewerMayDo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	api := s.offer("api", repository.Profiles()...)
	s.SetRepositories(s.Agent("Triage").ID, repository.Read, "api")
	s.Secret("Payroll", "payroll-token")
	editor, page := s.person(access.Member), "/repositories/"+api.ID
	require.NoError(t, s.Access.Bind(t.Context(), editor.ID, access.Owner, access.Repository(s.Namespace, api.ID)))

	tab := s.Browser(editor).Open(page)

	assert.Equal(t, "Triage", tab.Text("#uses li"))
	assert.False(t, tab.Has("#delete"))
	assert.False(t, tab.Follow("#edit").Has("#test"))
	assert.Contains(t, tab.Fill(tokenSecret, "Payroll").Press("#save").Error(tokenSecret), "operate")
	assert.Contains(t, tab.Fill(tokenSecret, "").Fill("Description (optional)", "Ours").Press("#save").Text(".page-header"), "Ours")
	assert.False(t, tab.Open("/repositories").Has("#register"))
	assert.False(t, s.Browser(s.person(access.Viewer)).Open(page).Has("#edit"))
}

func TestATokensPageLinksToItsRepository(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	api := s.Repository("api", nowhere)

	assert.Equal(t, "api", s.Browser(s.Admin).Open("/secrets/"+api.SecretID()).Follow("api").Text("h1"))
}

func TestTheRepositoriesTabShowsWhatIsSavedBesideWhatIsInEffect(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	api := s.Repository("api", gittest.New(t).Repo("api").URL)
	a := s.Agent("Triage")
	page := "/agents/" + a.ID + "/repositories"
	f := form{s.Browser(s.Admin).Open(page), s}
	assert.Contains(t, f.Text("main"), "No repositories")
	inEffect := func() []string { return f.Open(page).Texts("#repositories td:last-child > *") }
	change := func(profile string) {
		f.Press("#edit").Tick(repositoryBox("api"), true).Choose(defaultProfile, profile)
		f.create()
	}

	change("Contribute")
	assert.Equal(t, []string{"No access", "Contribute needs a deploy"}, inEffect())
	assert.Contains(t, f.Text("#repositories"), checkout.Dir(api.ID))
	assert.Equal(t, repository.BranchPrefix(a.ID), f.Text("#branch-prefix"))

	require.Nil(t, s.Deploy(a.ID).Error)
	assert.Equal(t, []string{"Contribute"}, inEffect())
	change("Full")
	assert.Equal(t, []string{"Contribute", "Full needs a deploy"}, inEffect())
	change("Read")
	assert.Equal(t, []string{"Read"}, inEffect(), "less counts at once")
	s.permit(api, repository.Full)
	assert.Equal(t, []string{"No access", "The repository no longer permits Read"}, inEffect())
}
