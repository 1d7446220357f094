package console_test

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
)

// What is saved once each stage has committed.
var (
	afterSecret        = holdings{Secrets: 1}
	afterConfiguration = holdings{Secrets: 1, Configurations: 1}
	afterAgent         = holdings{Secrets: 1, Configurations: 1, Agents: 1, Principals: 1, Files: 4}
)

func (s site) savedIDs() []string {
	return s.column(`
		SELECT id FROM secrets UNION ALL SELECT id FROM credential_sources
		UNION ALL SELECT id FROM configurations UNION ALL SELECT id FROM agents`)
}

// retry submits again with whichever button the page offers, and must succeed.
func (f form) retry() {
	f.site.t.Helper()
	if f.Has("#retry-access") {
		f.Press("Retry credential access")
	} else {
		f.Fill(apiKey, apptest.Key).Press("#create")
	}
	assert.Equal(f.site.t, "Triage", f.shownAgent().Name)
}

func TestAFailedStageKeepsTheEarlierOnesForTheRetry(t *testing.T) {
	t.Parallel()
	const journal = "INSERT ON draft_stages WHEN NEW.stage = "
	for name, c := range map[string]struct {
		writes string
		left   holdings
	}{
		"Secret":                        {secretStage, holdings{}},
		"Secret's journal entry":        {journal + "'secret'", holdings{}},
		"Configuration":                 {configurationStage, afterSecret},
		"Configuration's journal entry": {journal + "'configuration'", afterSecret},
		"Agent":                         {agentStage, afterConfiguration},
		"Agent's journal entry":         {journal + "'agent'", afterConfiguration},
		"grants":                        {grantsStage, afterAgent},
		"grants' journal entry":         {journal + "'grants'", afterAgent},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			f := s.filledForm().failingAt(c.writes)
			assert.Equal(t, c.left, s.holdings())
			assert.Contains(t, f.Text("#problems"), f.Header.Get("X-Request-Id"))
			assert.NotContains(t, f.HTML, "injected fault")
			assert.Equal(t, 1, strings.Count(s.Logs.String(), "injected fault"), "a write is tried once")

			saved := s.savedIDs()
			assert.Len(t, f.Texts("#saved li"), len(saved))
			for _, id := range saved {
				assert.True(t, f.Has(`#saved a[href*="`+id+`"], #saved li:contains("`+id+`") a`), "a link to %s", id)
			}

			f.retry()
			assert.Equal(t, oneAgent, s.holdings())
			assert.Subset(t, s.savedIDs(), saved)
		})
	}
}

func TestWhatComesBackChangedIsNotKept(t *testing.T) {
	t.Parallel()
	const elsewhere = "(SELECT id FROM namespaces WHERE name = 'elsewhere')"
	for name, c := range map[string]struct {
		table, change string
		left          holdings
	}{
		"Secret's name":            {"secrets", "UPDATE secrets SET name = 'Other'", holdings{}},
		"Secret's Namespace":       {"secrets", "UPDATE secrets SET namespace_id = " + elsewhere, holdings{}},
		"Configuration's values":   {"configurations", "UPDATE configurations SET values_json = '{}'", afterSecret},
		"Configuration's bindings": {"access_bindings", "INSERT INTO configuration_secrets SELECT c.id, 'EXTRA', s.id FROM configurations c, secrets s", afterSecret},
		"Agent's name":             {"agents", "UPDATE agents SET name = 'Other'", afterConfiguration},
		"Agent's Namespace":        {"agents", "UPDATE agents SET namespace_id = " + elsewhere, afterConfiguration},
		"Agent's Configuration": {"agents", `INSERT INTO configurations SELECT 'cfg_other', namespace_id, 1, model, created_at, values_json FROM configurations;
			UPDATE agents SET configuration_id = 'cfg_other'`, afterConfiguration},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			_, err := s.Namespaces.Create(t.Context(), s.Admin, "elsewhere")
			require.NoError(t, err)
			f := s.filledForm()
			remove := s.Trigger("AFTER INSERT ON "+c.table, c.change)
			assert.Contains(t, f.refused(), strings.Split(name, "'")[0])
			assert.Equal(t, c.left, s.holdings())

			remove()
			f.retry()
			assert.Equal(t, oneAgent, s.holdings())
		})
	}
}

func TestAChangedServicePrincipalStopsTheGrant(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f, stranger := s.filledForm(), s.Nobody("Stranger")
	remove := s.Trigger("AFTER INSERT ON draft_stages WHEN NEW.stage = 'agent'", "UPDATE agents SET principal_id = '"+stranger.ID+"'")
	assert.Contains(t, f.refused(), "given no Secrets")
	assert.Zero(t, s.Count("access_bindings WHERE role_id = ?", access.AgentGrant))
	saved := s.idIn("agents")

	remove()
	f.retry()
	assert.Equal(t, saved, s.idIn("agents"))
}

func TestEachStageIsAuthorizedAgain(t *testing.T) {
	t.Parallel()
	for after, left := range map[string]holdings{"secret": afterSecret, "configuration": afterConfiguration, "agent": afterAgent} {
		t.Run("withdrawn after the "+after, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			f := s.filledForm()
			remove := s.Trigger("AFTER INSERT ON draft_stages WHEN NEW.stage = '"+after+"'", "DELETE FROM access_bindings")
			assert.Contains(t, f.refused(), "You need the")
			assert.Equal(t, left, s.holdings())

			remove()
			require.NoError(t, s.Access.Bind(t.Context(), s.Admin.ID, access.InstallationAdmin, access.Installation()))
			f.retry()
			assert.Equal(t, oneAgent, s.holdings())
		})
	}
}

func TestRetryCredentialAccessAddsOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	token := s.Secret("GitHub", "ghp-stored-9917")
	f := s.filledForm()
	f.Fill(configJSON, withGPT("env: {vars: {GITHUB_TOKEN: '${GH}'}}"))
	f.sync().Pick("#binding-GH-"+token.ID).Fill(apiKey, apptest.Key)
	f.failingAt(grantsStage)
	principal := s.column(`SELECT principal_id FROM agents`)[0]
	require.NoError(t, s.Access.Bind(t.Context(), principal, access.AgentGrant, access.Secret(s.Namespace, token.ID)))
	s.FailWrites("INSERT ON access_bindings WHEN NEW.scope_id = '" + token.ID + "'")

	f.Reload().Press("Retry credential access")
	assert.Equal(t, principal, f.shownAgent().ServicePrincipalID)
	assert.Equal(t, 2, s.holdings().Grants)
}

func TestAnyoneButAnAdministratorLeavesTheGrantsToTheDeploy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	member, key := s.person(access.Member), s.Secret("Team key", apptest.Key)
	require.NoError(t, s.Access.Bind(t.Context(), member.ID, access.SecretUser, access.Secret(s.Namespace, key.ID)))
	f := s.emptyForm(member)
	f.Fill(agentName, "Triage").Choose("Model", gpt.Name)
	created := f.useSecret(key.ID).create()
	assert.Equal(t, afterAgent, s.holdings())

	f.Press("Deploy")
	assert.Nil(t, s.AwaitVersion(created.ID, s.idIn("revisions")).Error)
	assert.Equal(t, 1, s.holdings().Grants)
}

func TestTwentySubmitsOfOneDraftMakeOneAgent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	var (
		named   = make([]string, 20)
		start   = make(chan struct{})
		replies sync.WaitGroup
	)
	for i := range named {
		request := f.Submission("#create")
		replies.Go(func() {
			<-start
			if reply, err := f.Client.Do(request); assert.NoError(t, err) {
				defer reply.Body.Close()
				assert.Equal(t, http.StatusOK, reply.StatusCode)
				named[i] = path.Base(reply.Request.URL.Path)
			}
		})
	}
	close(start)
	replies.Wait()

	assert.Equal(t, oneAgent, s.holdings())
	assert.Equal(t, slices.Repeat([]string{s.idIn("agents")}, 20), named)
}
