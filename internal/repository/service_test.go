package repository_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/credential"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/mcpserver"
	"berth/internal/provider"
	"berth/internal/repository"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// fixture has the repository "api", at an address that is never called.
type fixture struct {
	*apptest.Berth
	t   *testing.T
	api repository.Repository
}

func newFixture(t *testing.T, adjust func(*app.Parts)) fixture {
	t.Helper()
	t.Parallel()
	b := apptest.New(t, apptest.Options{WithoutSchema: true, Adjust: adjust})
	return fixture{b, t, b.Repository("api", b.Provider.URL+"/api.git")}
}

func (f fixture) permit(profiles ...repository.Profile) {
	_, err := f.Repositories.Update(f.t.Context(), f.Admin, f.Namespace, f.api.ID, repository.Patch{AllowedProfiles: &profiles})
	require.NoError(f.t, err)
}

func (f fixture) create(name string, options agent.Options) (agent.Agent, error) {
	return f.Agents.Create(f.t.Context(), f.Admin, f.Namespace, agent.Input{Name: name, ConfigurationID: f.Configuration(apptest.Values(), nil).ID, Options: options})
}

func asking(profile repository.Profile, choices ...repository.Choice) *repository.Access {
	return &repository.Access{DefaultProfile: profile, Repositories: choices}
}

func TestRegisteringNamesEveryFieldAtFault(t *testing.T) {
	f := newFixture(t, nil)
	_, err := f.Repositories.Create(t.Context(), f.Admin, f.Namespace, repository.Input{Settings: repository.Settings{
		URL: "git@github.com:acme/api.git", Username: "me:token", SetupScript: "make\x00",
	}})
	faulttest.Require(t, err, fault.InvalidRequest, "/ref", "/url", "/setupScript", "/username", "/allowedProfiles")

	in := repository.Input{Ref: "API", Settings: repository.Settings{
		URL: f.api.URL, SetupScript: "npm ci\r\nmake\r\n", AllowedProfiles: []repository.Profile{repository.Full, repository.Read, repository.Full},
	}}
	_, err = f.Repositories.Create(t.Context(), f.Admin, f.Namespace, in)
	faulttest.Require(t, err, fault.ResourceConflict, "/ref")
	in.Ref = "Docs"
	created, err := f.Repositories.Create(t.Context(), f.Admin, f.Namespace, in)
	require.NoError(t, err)
	assert.Equal(t, "npm ci\nmake", created.SetupScript)
	assert.Equal(t, []repository.Profile{repository.Read, repository.Full}, created.AllowedProfiles)

	in.Ref = "Third"
	_, err = f.Repositories.Create(t.Context(), f.Actor("Builder", access.Builder, access.Namespace(f.Namespace)), f.Namespace, in)
	faulttest.Require(t, err, fault.Forbidden)
	_, err = f.Repositories.Create(t.Context(), f.Actor("Lead", access.NamespaceAdmin, access.Namespace(f.Namespace)), f.Namespace, in)
	faulttest.Require(t, err, fault.InvalidRequest, "/url") // Loopback is beyond their reach.
}

func TestSendingATokenElsewhereOrForMoreTakesOperateOnIt(t *testing.T) {
	f := newFixture(t, nil)
	f.permit(repository.Read)
	editor := f.Holder(access.Namespace(f.Namespace), "update repository")
	update := func(patch repository.Patch) error {
		_, err := f.Repositories.Update(t.Context(), editor, f.Namespace, f.api.ID, patch)
		return err
	}
	require.NoError(t, update(repository.Patch{Description: new("Ours"), URL: &f.api.URL, SecretRef: &f.api.SecretRef}))
	faulttest.Require(t, update(repository.Patch{URL: new("https://203.0.113.7/api.git")}), fault.Forbidden, repository.SecretPath)
	faulttest.Require(t, update(repository.Patch{AllowedProfiles: new(repository.Profiles())}), fault.Forbidden, repository.SecretPath)
}

func TestARepositorysTokenIsForTheGitProxyAlone(t *testing.T) {
	f := newFixture(t, nil)
	ctx, token, openAI := t.Context(), *f.api.SecretRef, provider.Target{Kind: provider.OpenAI, Model: apptest.OpenAIModel()}
	_, asKey := f.create("Key", agent.Options{HarnessAuth: apptest.KeyFrom(f.Namespace, token.ID)})
	_, asVariable := f.Configurations.Create(ctx, f.Admin, f.Namespace, configuration.Input{
		Kind: configuration.KindAgent, Values: apptest.Values(), SecretBindings: configuration.BindSecrets(f.Namespace, map[string]string{"GH_TOKEN": token.ID}),
	})
	_, asSource := f.Sources.Create(ctx, f.Admin, f.Namespace, credential.ForKey("Source", openAI, token))
	_, forServer := f.Servers.Create(ctx, f.Admin, f.Namespace, mcpserver.Input{Name: "Notes", URL: f.Provider.URL, SecretRef: &token})
	tried := f.Connections.Test(ctx, f.Admin, f.Namespace, openAI, connection.Credential{SecretID: token.ID})
	for _, err := range []error{asKey, asVariable, asSource, forServer, tried} {
		assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest), "only the Git Proxy may send")
	}
	_, err := f.create("Source", agent.Options{HarnessAuth: agent.Through(f.api.ID)})
	faulttest.Require(t, err, fault.NotFound)

	ordinary := f.Source("Ordinary", openAI)
	catalogue, err := f.Sources.Usable(ctx, f.Admin, f.Namespace, openAI)
	require.NoError(t, err)
	require.Len(t, catalogue, 1)
	assert.Equal(t, ordinary.ID, catalogue[0].ID)

	_, err = f.Repositories.Update(ctx, f.Admin, f.Namespace, f.api.ID, repository.Patch{SecretRef: new(f.Agent("Triage").HarnessAuth.Source)})
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, repository.SecretPath), "has another use")
	_, err = f.Repositories.Create(ctx, f.Admin, f.Namespace, repository.Input{Ref: "docs", Settings: f.api.Settings})
	assert.NoError(t, err, "repositories can share one")
}

func TestAccessIsResolvedWhenAnAgentIsCreated(t *testing.T) {
	f := newFixture(t, nil)
	f.permit(repository.Read, repository.Contribute)
	var many []repository.Choice
	for n := range repository.MaxPerAgent + 1 {
		many = append(many, repository.Choice{Ref: fmt.Sprint(n)})
	}
	api := repository.Choice{Ref: "api"}
	for path, asked := range map[string]*repository.Access{
		"/repositories":                 asking("", many...),
		"/defaultProfile":               asking("git-admin", api),
		"/repositories/0/profile":       asking(repository.Full, api),
		"/repositories/0/repositoryRef": asking("", repository.Choice{Ref: "docs"}),
		"/repositories/1/repositoryRef": asking("", api, repository.Choice{Ref: "API"}),
	} {
		_, err := f.create("Triage", agent.Options{RepositoryAccess: asked})
		faulttest.Require(t, err, fault.InvalidRequest, repository.AccessPath+path)
	}
	assert.Zero(t, f.Count(`agents`))

	created, err := f.create("Triage", agent.Options{RepositoryAccess: asking(repository.Full, repository.Choice{Ref: "API", Profile: repository.Contribute})})
	require.NoError(t, err)
	assert.Equal(t, *asking(repository.Full, repository.Choice{Ref: "api", Profile: repository.Contribute}), created.RepositoryAccess)
	assert.Contains(t, faulttest.Require(t, f.Repositories.Delete(t.Context(), f.Admin, f.Namespace, f.api.ID), fault.ResourceConflict), "Agent “Triage”")
	assert.Contains(t, faulttest.Require(t, f.Secrets.Delete(t.Context(), f.Admin, f.Namespace, f.api.SecretID()), fault.ResourceConflict), "Repository “api”")
}

func TestAnOwnerWhoMayNotCreateAgentsCanOnlyNarrowAccess(t *testing.T) {
	f := newFixture(t, nil)
	a, err := f.create("Triage", agent.Options{RepositoryAccess: asking(repository.Contribute, repository.Choice{Ref: "api"})})
	require.NoError(t, err)
	owner := f.Actor("Guest", access.Owner, access.Agent(f.Namespace, a.ID))
	ask := func(profile repository.Profile) error {
		_, err := f.Agents.Update(t.Context(), owner, f.Namespace, a.ID, agent.Patch{RepositoryAccess: asking(profile, repository.Choice{Ref: "api"})})
		return err
	}
	faulttest.Require(t, ask(repository.Full), fault.Forbidden, repository.AccessPath)
	require.NoError(t, ask(repository.Contribute))
	require.NoError(t, ask(repository.Read))
	faulttest.Require(t, ask(repository.Contribute), fault.Forbidden, repository.AccessPath)
}

func TestAnInstallationCanRequireRepositoryAccess(t *testing.T) {
	f := newFixture(t, func(parts *app.Parts) { parts.RequiresRepository = true })
	_, err := f.create("Triage", agent.Options{})
	faulttest.Require(t, err, fault.InvalidRequest, repository.AccessPath)

	a, err := f.create("Triage", agent.Options{RepositoryAccess: asking("", repository.Choice{Ref: "api"})})
	require.NoError(t, err)
	_, err = f.Agents.Update(t.Context(), f.Admin, f.Namespace, a.ID, agent.Patch{RepositoryAccess: asking("")})
	faulttest.Require(t, err, fault.InvalidRequest, repository.AccessPath)
}

func TestAccessIsCheckedAgainAtDeployAndARefusalStartsNothing(t *testing.T) {
	f := newFixture(t, nil)
	a := f.Agent("Triage")
	f.SetRepositories(a.ID, repository.Full, "api")
	const path = repository.AccessPath + "/repositories/0/profile"

	f.permit(repository.Read)
	_, err := f.Deployments.Deploy(t.Context(), f.Admin, f.Namespace, a.ID)
	assert.Equal(t, "“api” does not permit Full. Choose Read", faulttest.Require(t, err, fault.InvalidRequest, path))

	// The policy changes after the job has begun.
	f.permit(repository.Full)
	f.Trigger(`AFTER UPDATE ON revisions WHEN new.progress ->> 'step' = 'grant'`, `UPDATE repositories SET allowed_profiles = '["git-read"]'`)
	failed := f.Deploy(a.ID)
	faulttest.Require(t, failed.Error, fault.InvalidRequest, path)
	assert.Equal(t, deployment.StepGrant, failed.Step)
	assert.Empty(t, f.Runtime.Launches())
	assert.Zero(t, f.Count(`agent_tokens`)+f.Count(`revision_repositories`))
	f.AssertVacated(a.ID)
}

func TestOnlyAnAgentWithAnOrdinarySourceAndNoRepositoryNeedsNoAdmission(t *testing.T) {
	f := newFixture(t, nil)
	source := agent.Through(f.Source("Ordinary", provider.Target{Kind: provider.OpenAI}).ID)
	ordinary, err := f.create("Ordinary", agent.Options{HarnessAuth: source})
	require.NoError(t, err)
	withRepository, err := f.create("Bound", agent.Options{HarnessAuth: source, RepositoryAccess: asking("", repository.Choice{Ref: "api"})})
	require.NoError(t, err)
	f.FailWrites("INSERT ON agent_tokens")

	for _, a := range []agent.Agent{withRepository, f.Agent("No source")} {
		failed := f.Deploy(a.ID)
		require.NotNil(t, failed.Error, a.Name)
		assert.Equal(t, deployment.StepGrant, failed.Step, a.Name)
	}
	assert.Empty(t, f.Runtime.Launches())
	assert.Nil(t, f.Deploy(ordinary.ID).Error)
}
