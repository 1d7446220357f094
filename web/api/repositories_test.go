package api_test

import (
	"net/http"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/gitproxy/gittest"
	"berth/web/api/apitest"
	"berth/web/webtest"
)

func TestARepositoryIsTriedRegisteredChangedAndDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	upstream, token, repositories := gittest.New(t).Empty("api", "trunk"), s.Secret("Token", gittest.Token).Ref, s.ns+"/repositories"
	s.Post(repositories+"/test", object{"url": upstream.URL}).Refused(fault.InvalidRequest, "/secretRef")
	assert.JSONEq(t, `{"defaultBranch":""}`, s.Post(repositories+"/test", object{"url": upstream.URL, "secretRef": token}).JSON("data"))
	assert.Zero(t, s.Count("repositories"))
	body, once := object{"ref": "api", "url": upstream.URL, "allowedProfiles": []string{"git-read"}, "secretRef": token}, s.With("Idempotency-Key", "once")

	created := once.Post(repositories, body).Expect(http.StatusCreated)

	assert.NotContains(t, created.Body, gittest.Token)
	assert.Equal(t, created.JSON("data"), once.Post(repositories, body).JSON("data"))
	s.Post(repositories, body).Refused(fault.ResourceConflict, "/ref")
	assert.Equal(t, []string{"api"}, s.Get(repositories+"?q=AP").Each("ref"))
	one := repositories + "/" + created.Text("data.id")
	upstream.Commit("trunk", map[string]string{"README.md": "Hello"})
	assert.Equal(t, "trunk", s.Post(one+"/test", nil).Text("data.defaultBranch"))

	changed := s.Patch(one, `{"description":"The API","setupScript":"make","runScript":"make run","username":"bot"}`).Expect(http.StatusOK)
	assert.Equal(t, created.JSON("data.secretRef"), changed.JSON("data.secretRef"))
	for field, want := range map[string]string{"description": "The API", "setupScript": "make", "runScript": "make run", "username": "bot"} {
		assert.Equal(t, want, s.Get(one).Text("data."+field))
	}
	s.Patch(one, `{"ref":"other"}`).Refused(fault.InvalidRequest, "/ref")
	s.Patch(one, `{"url":"git@example.com:acme/api.git","allowedProfiles":[]}`).Refused(fault.InvalidRequest, "/url", "/allowedProfiles")
	assert.Empty(t, s.Patch(one, `{"secretRef":null}`).Expect(http.StatusOK).JSON("data.secretRef"))

	user := s.Agent("Triage").ID
	s.SetRepositories(user, "git-read", "api")
	assert.Equal(t, []string{"Triage"}, s.Get(one+"/uses").Each("name"))
	assert.Contains(t, s.Delete(one).Expect(http.StatusConflict).Body, "Triage")
	s.SetRepositories(user, "git-read")
	s.Delete(one).Expect(http.StatusNoContent)
	s.Get(one).Refused(fault.NotFound)
}

func TestRepositoryOptionsArePaged(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, ref := range []string{"Web", "api", "docs"} {
		s.Repository(ref, "https://127.0.0.1:1/"+ref)
	}
	options := s.ns + "/agents/repository-options?limit=2"

	first := s.Get(options)
	rest := s.Get(options + "&cursor=" + first.Text("meta.nextCursor"))

	assert.Equal(t, []string{"api", "docs"}, first.Each("repositoryRef"))
	assert.Equal(t, []string{"Web"}, rest.Each("repositoryRef"))
}

func TestRepositoryOptionsTellNoneRegisteredFromUnavailable(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	member, options := s.as(access.Member), s.ns+"/agents/repository-options"
	none := member.Get(options).Expect(http.StatusOK)
	assert.Equal(t, []string{"[]", "true"}, []string{none.JSON("data"), none.JSON("meta.notConfigured")})

	s.Repository("api", "https://127.0.0.1:1/acme/api.git")
	some := member.Get(options)
	assert.JSONEq(t, `[{"repositoryRef":"api","displayName":"127.0.0.1:1/acme/api","allowedProfiles":["git-read","git-write","git-full"]}]`, some.JSON("data"))
	assert.Empty(t, some.JSON("meta.notConfigured"))
	s.as(access.Viewer).Get(options).Refused(fault.Forbidden)

	s.Exec(`ALTER TABLE repositories RENAME COLUMN allowed_profiles TO gone`)
	member.Get(options).Refused(fault.RepositoryOptionsUnavailable)
	assert.Contains(t, s.Logs.String(), "allowed_profiles", "the cause is logged")
}

func TestEachWayToSaveAnAgentTakesRepositoryAccess(t *testing.T) {
	t.Parallel()
	s := newSiteWith(t, webtest.Options{Options: apptest.Options{WithoutSchema: true, Adjust: func(p *app.Parts) { p.RequiresRepository = true }}})
	registered := s.Repository("api", gittest.New(t).Repo("api").URL)
	s.Patch(s.ns+"/repositories/"+registered.ID, `{"allowedProfiles":["git-read","git-write"]}`).Expect(http.StatusOK)
	assert.Equal(t, "true", s.Get("/installation").JSON("data.capabilities.repositoryAccessRequired"))
	config, key := object{"kind": "agent", "values": apptest.Values()}, object{"method": "api_key", "source": s.Secret("Key", apptest.Key).Ref}
	configID := s.Configuration(apptest.Values(), nil).ID
	asking := func(ref, profile string) object {
		return object{"defaultProfile": profile, "repositories": []object{{"repositoryRef": ref}}}
	}
	var saved string
	validate := func(asked object) apitest.Reply {
		return s.Post(s.ns+"/agents/validate", object{"configuration": config, "harnessAuth": key, "repositoryAccess": asked})
	}
	create := func(asked object) apitest.Reply {
		return s.Post(s.ns+"/agents", object{"name": "Saved", "configurationId": configID, "harnessAuth": key, "repositoryAccess": asked})
	}
	provision := func(asked object) apitest.Reply {
		return s.Post(s.ns+"/agents/provision", object{"requestId": "one", "name": "Deployed", "configuration": config, "harnessAuth": key, "repositoryAccess": asked})
	}
	patch := func(asked object) apitest.Reply { return s.Patch(saved, object{"repositoryAccess": asked}) }
	refuses := func(send func(object) apitest.Reply) {
		t.Helper()
		send(object{"repositories": []object{}}).Refused(fault.InvalidRequest, "/repositoryAccess")
		send(asking("web", "git-read")).Refused(fault.InvalidRequest, "/repositoryAccess/repositories/0/repositoryRef")
		send(asking("api", "git-full")).Refused(fault.InvalidRequest, "/repositoryAccess/repositories/0/profile")
	}
	refuses(validate)
	refuses(create)
	refuses(provision)
	const contributes = `{"defaultProfile":"git-write","repositories":[{"repositoryRef":"api"}]}`

	validate(asking("API", "git-write")).Expect(http.StatusNoContent)
	saved = s.agentPath(create(asking("api", "git-read")).Expect(http.StatusCreated).Text("data.id"))
	refuses(patch)
	assert.JSONEq(t, contributes, patch(asking("API", "git-write")).JSON("data.repositoryAccess"))
	job := s.AwaitJob(provision(asking("api", "git-write")).Expect(http.StatusAccepted).Text("data.provisioning.workId"))
	require.Nil(t, job.Error)
	assert.JSONEq(t, contributes, s.Get(s.agentPath(job.AgentID)).JSON("data.repositoryAccess"))
}

func TestEverySchemaCompilesAndRepositoriesFitTheirs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	document, compiler := decoded(t, s.Get("/openapi.json")), jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("openapi.json", document))
	schemas := map[string]*jsonschema.Schema{}
	for name := range document.(map[string]any)["components"].(map[string]any)["schemas"].(map[string]any) {
		var err error
		schemas[name], err = compiler.Compile("openapi.json#/components/schemas/" + name)
		require.NoError(t, err, name)
	}
	for name, field := range map[string]string{"RepositoryAccess": "defaultProfile", "RepositoryInput": "ref", "RepositoryOption": "displayName", "RepositoryPatch": "runScript"} {
		require.Contains(t, schemas, name)
		assert.Contains(t, schemas[name].Properties, field)
	}

	s.Repository("api", "https://127.0.0.1:1/api")
	assert.NoError(t, schemas["EnvelopeListOfRepository"].Validate(decoded(t, s.Get(s.ns+"/repositories"))))
	assert.NoError(t, schemas["EnvelopeListOfRepositoryOption"].Validate(decoded(t, s.Get(s.ns+"/agents/repository-options"))))
}
