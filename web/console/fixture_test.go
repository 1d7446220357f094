package console_test

import (
	"net/http"
	"path"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/creation"
	"berth/internal/db"
	"berth/internal/provider"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const (
	agentName  = "Agent name"
	apiKey     = "API key"
	configJSON = "Configuration JSON"
	keepKey    = "Keep the key from the Agent"
	deployNow  = "Deploy now"
	wrongKey   = "sk-wrong-77b1e0c3"
)

// Models from the form's lists.
var (
	gpt, otherGPT = provider.OpenAI.Models()[0], provider.OpenAI.Models()[1]
	claude        = provider.Anthropic.Models()[0]
)

// site is a running Berth, with the questions that these tests ask of it.
type site struct {
	*webtest.Site
	t *testing.T
}

func newSite(t *testing.T) site {
	t.Helper()
	return newSiteWith(t, webtest.Options{})
}

func newSiteWith(t *testing.T, options webtest.Options) site {
	t.Helper()
	return site{webtest.New(t, options), t}
}

func (s site) person(role access.Role) access.Actor {
	return s.Actor("Someone else", role, access.Namespace(s.Namespace))
}

// holdings counts what the stages of a submit write.
type holdings struct{ Secrets, Sources, Configurations, Agents, Principals, Files, Grants int }

// oneAgent is what a form with a typed key leaves.
var oneAgent = holdings{Secrets: 1, Configurations: 1, Agents: 1, Principals: 1, Files: 4, Grants: 1}

func (s site) holdings() holdings {
	return holdings{
		Secrets:        s.Count("secrets"),
		Sources:        s.Count("credential_sources"),
		Configurations: s.Count("configurations"),
		Agents:         s.Count("agents"),
		Principals:     s.Count("principals WHERE id GLOB 'sp_*'"),
		Files:          s.Count("initial_files"),
		Grants:         s.Count("access_bindings WHERE subject_id GLOB 'sp_*'"),
	}
}

// column returns the first column of a query's rows.
func (s site) column(query string, args ...any) []string {
	s.t.Helper()
	values, err := db.All(s.t.Context(), s.DB, db.Column[string], query, args...)
	require.NoError(s.t, err)
	return values
}

// idIn returns the ID of a table's only row.
func (s site) idIn(table string) string {
	s.t.Helper()
	ids := s.column("SELECT id FROM " + table)
	require.Len(s.t, ids, 1)
	return ids[0]
}

func (s site) secretValue(id string) string {
	s.t.Helper()
	value, _, err := s.Secrets.Open(s.t.Context(), s.Admin, s.Namespace, id)
	require.NoError(s.t, err)
	return value
}

func (s site) configurationOf(a agent.Agent) configuration.Configuration {
	s.t.Helper()
	config, err := s.Configurations.Find(s.t.Context(), s.Namespace, a.ConfigurationID)
	require.NoError(s.t, err)
	return config
}

// form is the Create Agent form in one tab.
type form struct {
	*webtest.Tab
	site site
}

func (s site) defaultForm(author access.Actor) form {
	s.t.Helper()
	return form{s.Browser(author).Open("/agents/new?draft=" + creation.NewDraftID()), s}
}

// emptyForm is set to save an Agent with its key, and to deploy nothing.
func (s site) emptyForm(author access.Actor) form {
	s.t.Helper()
	f := s.defaultForm(author)
	for _, box := range []string{"#keep-key", "#deploy-now"} {
		if f.Has(box + ":not([disabled])") {
			f.Tick(box, false)
		}
	}
	return f
}

// filledForm has a name, a key and a model typed in, and nothing posted yet.
func (s site) filledForm() form {
	s.t.Helper()
	f := s.emptyForm(s.Admin)
	f.Fill(agentName, "Triage").Fill(apiKey, apptest.Key).Choose("Model", gpt.Name)
	return f
}

// compatibleForm shows the fields of an OpenAI-compatible provider.
func (s site) compatibleForm(author access.Actor) form {
	s.t.Helper()
	f := s.emptyForm(author)
	f.Fill(agentName, "Triage").Choose("Provider", "OpenAI-compatible")
	return f.sync()
}

func (f form) sync() form {
	f.site.t.Helper()
	f.Sync("#agent-form")
	require.Equal(f.site.t, http.StatusOK, f.Status)
	return f
}

func (f form) secondTab() form { return form{f.Duplicate(), f.site} }

func (f form) draftID() string { return f.URL.Query().Get("draft") }

// useSecret chooses a Secret as the model key.
func (f form) useSecret(id string) form {
	f.site.t.Helper()
	f.Pick("Use a Secret")
	f.sync().Pick("#secret-" + id)
	return f
}

// create submits the form, which must lead to an Agent's page.
func (f form) create() agent.Agent {
	f.site.t.Helper()
	f.Press("#create")
	return f.shownAgent()
}

func (f form) shownAgent() agent.Agent {
	f.site.t.Helper()
	require.False(f.site.t, f.Has("#agent-form"), "still on the form: %s", f.Text("#problems"))
	created, err := f.site.Agents.Load(f.site.t.Context(), path.Base(f.URL.Path))
	require.NoError(f.site.t, err)
	return created
}

// refused submits the form, which must come back, and returns the list of problems.
func (f form) refused() string {
	f.site.t.Helper()
	f.Press("#create")
	require.Equal(f.site.t, http.StatusUnprocessableEntity, f.Status)
	return f.Text("#problems")
}

// failingAt submits the form while writes such as "INSERT ON agents" fail.
func (f form) failingAt(writes string) form {
	f.site.t.Helper()
	defer f.site.FailWrites(writes)()
	f.refused()
	return f
}

// The writes that belong to each stage.
const (
	secretStage        = "INSERT ON secrets"
	sourceStage        = "INSERT ON credential_sources"
	configurationStage = "INSERT ON configurations"
	agentStage         = "INSERT ON initial_files"
	grantsStage        = "INSERT ON access_bindings WHEN NEW.role_id = 'role_agent_grant'"
)

// grantsOf lists what an Agent may operate.
func (s site) grantsOf(a agent.Agent) []string {
	return s.column(`SELECT scope_id FROM access_bindings WHERE subject_id = ?`, a.ServicePrincipalID)
}

// choices lists the words of a group of radio buttons.
func (f form) choices(group string) []string { return f.Texts(group + " label") }

func (f form) chosen(group string) string { return f.Text(group + " label:has([checked])") }

// pick checks a radio button, and posts the change.
func (f form) pick(label string) form {
	f.site.t.Helper()
	f.Pick(label)
	return f.sync()
}

func (f form) focus() string { return f.Find("[autofocus]").AttrOr("id", "") }

func attributes(elements *goquery.Selection, name string) []string {
	return elements.Map(func(_ int, element *goquery.Selection) string { return element.AttrOr(name, "") })
}

// withGPT is a Configuration, in JSON5, that has the listed model and other members.
func withGPT(members string) string {
	return "{\n  agents: {defaults: {model: 'openai/" + gpt.ID + "'}},\n  " + members + "\n}"
}
