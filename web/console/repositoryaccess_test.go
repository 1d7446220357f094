package console_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/draft"
	"berth/internal/gitproxy/gittest"
	"berth/internal/manager/policy"
	"berth/internal/repository"
	"berth/web/webtest"
)

const (
	defaultProfile     = "Default profile"
	reloadRepositories = "Reload repository choices"
	repositoryRows     = "#repositories-options label"
	// nowhere is the address of a repository that no test connects to.
	nowhere = "https://127.0.0.1:1/acme/code"
)

func repositoryBox(ref string) string { return "#" + string(draft.RepositoryField(ref)) }

// offer registers a repository that has no token.
func (s site) offer(ref string, profiles ...repository.Profile) repository.Repository {
	s.t.Helper()
	settings := repository.Settings{URL: nowhere, AllowedProfiles: profiles, Description: "About " + ref}
	created, err := s.Repositories.Create(s.t.Context(), s.Admin, s.Namespace, repository.Input{Ref: ref, Settings: settings})
	require.NoError(s.t, err)
	return created
}

func (s site) permit(r repository.Repository, profiles ...repository.Profile) {
	s.t.Helper()
	_, err := s.Repositories.Update(s.t.Context(), s.Admin, s.Namespace, r.ID, repository.Patch{AllowedProfiles: &profiles})
	require.NoError(s.t, err)
}

// hideColumn fails each query that names a column of the repositories.
func (s site) hideColumn(name string) (mend func()) {
	s.Exec(`ALTER TABLE repositories RENAME COLUMN ` + name + ` TO hidden`)
	return func() { s.Exec(`ALTER TABLE repositories RENAME COLUMN hidden TO ` + name) }
}

func (s site) makeOptionsUnavailable() (mend func()) { return s.hideColumn("allowed_profiles") }

// failOptions fails a load before it gets to the list, at its permission check.
func (s site) failOptions() (mend func()) {
	s.t.Helper()
	closed, err := db.Open(s.t.Context(), filepath.Join(s.t.TempDir(), "closed.db"))
	require.NoError(s.t, err)
	require.NoError(s.t, closed.Close())
	s.Repositories.Access = access.New(closed, s.Log)
	return func() { s.Repositories.Access = s.Access }
}

func (f form) withRepositories(refs ...string) form {
	f.site.t.Helper()
	for _, ref := range refs {
		f.Tick(repositoryBox(ref), true)
	}
	return f.sync()
}

// withKey types the key again, as each post without JavaScript takes.
func (f form) withKey() form {
	f.Fill(apiKey, apptest.Key)
	return f
}

func (s site) bindingsOf(a agent.Agent) []string {
	return s.column(`SELECT name || ' ' || profile FROM agent_repositories JOIN repositories ON id = repository_id WHERE agent_id = ? ORDER BY name`, a.ID)
}

func TestRepositoriesFollowTheDefaultProfileUnlessOverridden(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const odd = `<b>文档: "x"`
	for _, ref := range []string{"api", "web", odd} {
		s.offer(ref, repository.Profiles()...)
	}
	f := s.filledForm().withRepositories("api", "web", odd)
	assert.Equal(t, []string{"identity", "connection", "runtime", "repositories", "plugins-section", "channels"}, attributes(f.Find("#form-fields > section"), "id"))

	f.Choose(defaultProfile, "Contribute").Choose("Profile for api", "Full").Choose("Profile for web", "Read")
	for _, says := range []string{"api · Full", "web · Read", odd + " · Contribute"} {
		assert.Contains(t, f.sync().Reload().Text("#summary"), says)
	}
	f.Choose("Profile for web", "Use Agent default").Press("#" + string(draft.ProfileField(odd)) + "_remove")
	assert.Equal(t, "repositories", f.focus())
	created := f.withKey().create()

	assert.Equal(t, []repository.Choice{{Ref: "api", Profile: repository.Full}, {Ref: "web"}}, created.RepositoryAccess.Repositories)
	assert.Equal(t, []string{"api git-full", "web git-write"}, s.bindingsOf(created))
}

func TestAProfileThatIsNotPermittedBlocksSaving(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.offer("docs", repository.Read)
	f := s.filledForm().withRepositories("docs")
	assert.Equal(t, []string{"Use Agent default", "Read"}, f.Texts("#"+string(draft.ProfileField("docs"))+" option"))

	f.Choose(defaultProfile, "Contribute")
	assert.Contains(t, f.sync().Error("Profile for docs"), "does not permit Contribute")
	assert.Contains(t, f.Text("#needed"), "A fix in Repository access")
	f.Fill(agentName, "").Fill("Profile for docs", string(repository.Full))
	f.withKey().refused()
	assert.Equal(t, []string{"#name", "#" + string(draft.ProfileField("docs"))}, attributes(f.Find("#problems a"), "href"))
	assert.Zero(t, s.holdings())

	f.Fill(agentName, "Triage").Choose("Profile for docs", "Read")
	assert.Equal(t, []string{"docs git-read"}, s.bindingsOf(f.withKey().create()))
}

func TestALongListIsSearchedAndSixteenAreChosenAtMost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var refs []string
	for i := range 30 {
		refs = append(refs, s.offer(fmt.Sprintf("service-%02d", i), repository.Read).Ref)
	}
	f := s.filledForm()
	assert.Len(t, f.Texts(repositoryRows), 20)
	assert.Contains(t, f.Text("#repositories"), "There are more")
	assert.NotContains(t, f.HTML, "About service-29")

	f.withRepositories(refs[:17]...)
	assert.Contains(t, f.Text("#repositories-notes"), "16 repositories at most")
	assert.Equal(t, 16, f.Find(repositoryRows+" [checked]").Length())
	assert.True(t, f.Locked(repositoryBox(refs[19])))

	f.Tick(repositoryBox(refs[1]), false).Fill("#search-repositories", " E-29")
	assert.Len(t, f.sync().Texts(repositoryRows), 1)
	assert.Contains(t, f.Text(repositoryRows), "About service-29")
	bound := s.bindingsOf(f.withRepositories(refs[29]).withKey().create())
	assert.Len(t, bound, 16, "a search hides no choice")
	assert.Contains(t, bound, "service-29 git-read")
}

func TestChoicesOutliveASecondTabAndTheirDraft(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.offer("api", repository.Profiles()...)
	s.offer("web", repository.Profiles()...)
	f := s.filledForm().sync()
	f.secondTab().withRepositories("web")
	f.withRepositories("api").Fill("#search-repositories", "api").Choose("Profile for api", "Full")
	f.sync()

	s.Exec(`DELETE FROM drafts`)

	assert.Equal(t, []string{"api git-full", "web git-read"}, s.bindingsOf(f.withKey().create()))
}

func TestOptionsWaitForThePermissionCheckUnlessTheInstallationCanBeRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.offer("secret-project", repository.Read)
	reads := s.watchReads()
	reads.fail(permissionsRead)
	assert.True(t, s.emptyForm(s.Admin).Has(repositoryRows))
	assert.True(t, s.edit(s.Admin, s.Agent("Saved")).Has(repositoryRows))

	f := s.emptyForm(s.person(access.Member))
	assert.NotContains(t, f.HTML, "secret-project")
	assert.Contains(t, f.Text("#repositories"), "wait until your permission")

	reads.fail()
	assert.Contains(t, f.Press(retryCheck).Text(repositoryRows), "secret-project")
}

func TestAfterAKnownRefusalNothingIsLoadedAndAccessCanOnlyShrink(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	m.offer("secret-project", repository.Read)
	m.Repository("api", gittest.New(t).Repo("api").URL)
	a := m.form().create()
	m.SetRepositories(a.ID, repository.Contribute, "api")
	m.Exec(`UPDATE access_bindings SET role_id = ? WHERE role_id = ?`, access.Viewer, access.Member)
	refusals := m.Count(`audit_events WHERE outcome = 'refused'`)

	f := m.edit(m.member, a)

	assert.NotContains(t, f.HTML, "secret-project")
	assert.Contains(t, f.Text("#repositories"), "only to people who may create Agents")
	assert.False(t, f.Has("#reload-repositories"))
	assert.Equal(t, refusals, m.Count(`audit_events WHERE outcome = 'refused'`), "nothing was asked")
	assert.Contains(t, f.Press("#test").Text("#test-result"), "api: Connected")

	f.Find("#agent-form").AppendHtml(`<input name="` + string(draft.RepositoryField("secret-project")) + `" value="on">`)
	assert.Contains(t, f.Press("#test").Text("#test-result"), "secret-project failed. You need the Agent permission “create”")
	f.Press("#"+string(draft.ProfileField("secret-project"))+"_remove").Choose("Profile for api", "Full")
	assert.Contains(t, f.refused(), "Agent permission “create”")
	f.Choose("Profile for api", "Read")
	assert.Equal(t, []string{"api git-read"}, m.bindingsOf(f.create()))
}

func TestDescriptionsThatFailToLoadChangeNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.offer("api", repository.Read)
	f := s.filledForm()
	assert.Contains(t, f.Text(repositoryRows), "About api")

	mend := s.hideColumn("description")
	f.withKey().withRepositories("api")

	assert.NotContains(t, f.Text("#repositories"), "About api")
	assert.Contains(t, f.Text("#summary"), "api · Read")
	assert.Contains(t, f.Text("#needed"), "Nothing is missing")
	mend()
	assert.Equal(t, []string{"api git-read"}, s.bindingsOf(f.withKey().create()))
}

func TestWhatEachLoadResultBlocks(t *testing.T) {
	t.Parallel()
	unregister := func(s site) func() {
		s.Exec(`DELETE FROM repositories`)
		return func() { s.offer("api", repository.Read) }
	}
	for name, c := range map[string]struct {
		load func(site) (mend func())
		kept []string
		// blocked is empty if Create goes ahead.
		blocked string
	}{
		"unavailable, no selections":       {site.makeOptionsUnavailable, nil, ""},
		"unavailable, selections kept":     {site.makeOptionsUnavailable, []string{"api"}, "cannot be checked"},
		"not configured, no selections":    {unregister, nil, ""},
		"not configured, selections kept":  {unregister, []string{"api"}, "There is no repository “api”"},
		"another failure, no selections":   {site.failOptions, nil, "could not be loaded"},
		"another failure, selections kept": {site.failOptions, []string{"api"}, "could not be loaded"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.offer("api", repository.Read)
			f := s.filledForm().withRepositories(c.kept...)
			mend := c.load(s)

			if c.blocked != "" {
				assert.Contains(t, f.withKey().refused(), c.blocked)
				assert.Zero(t, s.holdings())
				assert.Contains(t, f.Press(reloadRepositories).Text("#repositories"), c.blocked)
				mend()
				assert.NotContains(t, f.Press(reloadRepositories).Text("#repositories"), c.blocked)
			}
			assert.Len(t, s.bindingsOf(f.withKey().create()), len(c.kept))
		})
	}
}

func TestProvisioningGoesAheadWhileOptionsAreUnavailable(t *testing.T) {
	t.Parallel()
	s, p := newProvisioning(t)
	s.offer("api", repository.Read)
	s.makeOptionsUnavailable()
	assert.Contains(t, p.sync().Text("#repositories"), "You can go on without any")

	p.withKey().Press("#create")

	require.Nil(t, s.AwaitJob(s.idIn("provisionings")).Error)
	assert.Empty(t, s.bindingsOf(p.secondTab().shownAgent()))
}

func TestReloadingChecksKeptSelectionsAgainstCurrentPolicy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	api := s.offer("api", repository.Profiles()...)
	f := s.filledForm().withRepositories("api")
	f.Choose("Profile for api", "Full")
	mend := s.makeOptionsUnavailable()
	assert.Equal(t, "That failed again.", f.Press(reloadRepositories).Text("#repositories-reloaded"))
	mend()
	s.permit(api, repository.Read)

	f.Press(reloadRepositories)

	assert.Equal(t, string(repository.Full), f.Value("Profile for api"))
	assert.Contains(t, f.Error("Profile for api"), "does not permit Full")
}

func TestARequiredRepositoryIsExplainedBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	s := newSiteWith(t, webtest.Options{Options: apptest.Options{Adjust: func(p *app.Parts) { p.RequiresRepository = true }}})
	s.offer("api", repository.Read)
	f := s.defaultForm(s.Admin)
	assert.Contains(t, f.Text("#repositories"), "requires at least one")
	assert.Contains(t, f.Text("#needed"), "A repository")
	f.Fill(agentName, "Triage").Choose("Model", gpt.Name)

	assert.Contains(t, f.withKey().refused(), "requires repository access")

	assert.Contains(t, f.Text("#repositories-notes"), "Choose at least one repository")
	assert.Zero(t, s.holdings())
	assert.Zero(t, s.Count("provisionings"))
	f.Tick(deployNow, false)
	assert.NotContains(t, f.withRepositories("api").Text("#repositories"), "requires")
	assert.Len(t, s.bindingsOf(f.withKey().create()), 1)
}

func TestTestConnectionReportsTheModelAndEachRepository(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	host := gittest.New(t)
	s.Repository("api", host.Repo("api").URL)
	s.Repository("new", host.Empty("new", "main").URL)
	s.Repository("typo", host.URL+"/typo")
	f := s.filledForm().withRepositories("api", "new", "typo")

	for key, model := range map[string]string{apptest.Key: "The key was accepted", wrongKey: "rejected"} {
		results := f.Fill(apiKey, key).Press("#test").Texts("#test-result .notice")

		require.Len(t, results, 4)
		for i, says := range []string{model, "api: Connected. Its default branch is main", "new: Connected. It has no commits yet", "typo failed. The host has no such repository"} {
			assert.Contains(t, results[i], says)
		}
	}
}

func TestUnderAnOperatorManagedKeyOnlyTheRepositoriesAreTested(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Repository("api", gittest.New(t).Repo("api").URL)
	s.Preset("Managed", `{agent: {harnessAuth: {method: "runtime"}, repositoryAccess: {repositories: [{repositoryRef: "API"}]}}}`)

	f := s.chooser(s.Admin, "Managed").use()

	assert.Equal(t, "API: Connected. Its default branch is main.", f.Press("#test").Text("#test-result"))
	f.Tick(repositoryBox("api"), false)
	assert.False(t, f.sync().Has("#test"))
}

func TestProvisioningClonesTheChosenRepositoriesOrGivesTheFormBack(t *testing.T) {
	t.Parallel()
	s, p := newProvisioning(t)
	host := gittest.New(t)
	api := s.Repository("api", host.Repo("api").URL)
	p.sync().withRepositories("api").Choose(defaultProfile, "Contribute")
	mend := host.Fail(http.StatusNotFound)

	p.withKey().Press("#create")
	require.NotNil(t, s.AwaitJob(s.idIn("provisionings")).Error)
	f := p.secondTab()
	assert.Contains(t, f.Text("#summary"), "api · Contribute")
	assert.Zero(t, s.Count("agent_repositories"))

	mend()
	f.Press("#create")
	require.Nil(t, s.AwaitJob(s.column(`SELECT id FROM provisionings ORDER BY rowid DESC`)[0]).Error)
	created := f.secondTab().shownAgent()
	assert.Equal(t, []string{"api git-write"}, s.bindingsOf(created))
	assert.FileExists(t, s.InWorkspace(created.ID, "repos/"+api.ID+"/README.md"))
}

func TestEachCopyOfAnAgentHasItsRepositoryAccess(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.offer("api", repository.Profiles()...)
	s.offer("{{ vars.name }}", repository.Profiles()...)
	f := s.filledForm().withRepositories("api", "{{ vars.name }}")
	f.Choose(defaultProfile, "Contribute").Choose("Profile for api", "Read")
	first := f.withKey().create()
	first, err := s.Agents.Update(t.Context(), s.Admin, s.Namespace, first.ID, agent.Patch{ManagerPermissions: policy.Rules{"delete": policy.Deny}})
	require.NoError(t, err)
	accessOf := func(a agent.Agent) []any { return []any{a.RepositoryAccess, a.ManagerPermissions} }

	f = s.duplicate(s.Admin, first)
	f.Tick(deployNow, false)
	assert.Equal(t, accessOf(first), accessOf(f.create()), "Duplicate")

	s.Browser(s.Admin).Open("/agents/"+first.ID+"/configuration").Fill("Preset name", "Ours").Press("Save Preset")
	chooser := s.chooser(s.Admin, "Ours")
	chooser.Fill("Name", "Scout").Pick("#preset-secret-" + first.HarnessAuth.SecretID())
	assert.Equal(t, accessOf(first), accessOf(chooser.use().create()), "Save as Preset")

	draftID, err := s.Creations.RollBack(t.Context(), s.Admin, s.Namespace, first.ID)
	require.NoError(t, err)
	require.Equal(t, deletion.Deleted, s.AwaitDeletion(first.ID).State)
	f.Open("/agents/new?draft="+draftID).Tick(deployNow, false)
	assert.Equal(t, accessOf(first), accessOf(f.create()), "Roll back and edit")
}

func TestAStaleEditShowsBothVersionsOfRepositoryAccess(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.offer("api", repository.Profiles()...)
	s.offer("web", repository.Profiles()...)
	a := s.Agent("Triage")
	f := s.edit(s.Admin, a).withRepositories("web")
	s.SetRepositories(a.ID, repository.Full, "api")

	assert.Contains(t, f.refused(), "was changed after you opened")

	assert.Contains(t, f.Text("#conflict .diff [data-tone=bad]"), "Repository api")
	assert.Contains(t, f.Text("#conflict .diff [data-tone=good]"), "Repository web")
	assert.Equal(t, []string{"api git-full"}, s.bindingsOf(a))
	f.Press(saveMine)
	assert.Equal(t, []string{"web git-read"}, s.bindingsOf(a))
}

func TestARepositorysTokenIsRefusedAsAKeyWithItsReason(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	token := s.Repository("api", nowhere).SecretID()
	meanwhile, later := s.Secret("Meanwhile a token", apptest.Key), s.Secret("Later a token", apptest.Key)
	f := s.filledForm().useSecret(meanwhile.ID)
	assert.True(t, f.Has("#secret-"+token+"[disabled]"))
	assert.Contains(t, f.Text("#secret-"+token+"-label"), "A repository's token")

	s.Exec(`UPDATE repositories SET secret_id = ?`, meanwhile.ID)
	assert.Contains(t, f.sync().Text("#secret-notes"), "is a repository's token")
	assert.False(t, f.Has("#secret [checked]"))

	f.sync().pick("#secret-" + later.ID)
	s.Exec(`UPDATE repositories SET secret_id = ?`, later.ID)
	assert.Contains(t, f.Press("#test").Text("#test-result"), "is a repository's token")
	assert.Contains(t, f.refused(), "is a repository's token")
	assert.Contains(t, f.Text("#secret-notes"), "is a repository's token")
	assert.Zero(t, s.Count("agents"))
}
