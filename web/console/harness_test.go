package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/provider"
	"berth/web/webtest"
)

const (
	executionMode = "Execution mode"
	useOpenClaw   = "choose OpenClaw"
)

// siteIn serves a data directory with the local driver's settings changed.
func siteIn(t *testing.T, dataDir string, settings local.Options) site {
	t.Helper()
	return newSiteWith(t, webtest.Options{Options: apptest.Options{DataDir: dataDir, Adjust: func(p *app.Parts) {
		var err error
		settings.DataDir = p.Installation.Dir
		p.Driver, err = local.New(settings)
		require.NoError(t, err)
	}}})
}

// restart returns the same draft on a server with other settings.
func (f form) restart(settings local.Options) form {
	f.site.t.Helper()
	f.site.Shutdown()
	next := siteIn(f.site.t, f.site.Installation.Dir, settings)
	next.Admin = f.site.Admin
	return form{next.Browser(next.Admin).Go(f.URL.RequestURI()), next}
}

func TestWhatTheFormWritesForCodexPassesOpenClawsSchema(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	echo := s.emptyForm(s.Admin)
	echo.Choose("Provider", "Offline echo")
	for name, f := range map[string]form{"OpenAI": s.filledForm(), "endpoint": s.endpointForm(s.Provider.URL), "echo": echo.sync()} {
		f.pick("Codex")
		assert.Equal(t, "Dedicated", f.Value(executionMode), name)
		assert.True(t, f.Locked(executionMode), name)
		assert.NotContains(t, f.Text("#summary"), "gateway in front", name)
		if f.Has("#api-key") {
			f.Fill(apiKey, apptest.Key)
		}
		f.Fill(agentName, name)

		created := f.create()
		assert.Equal(t, compute.Dedicated, created.ExecutionMode, name)
		assert.NoError(t, s.Runtime.Admit(t.Context(), s.configurationOf(created).Values), name)
	}
}

func TestARefusedHarnessChangeOpensTheJSON(t *testing.T) {
	t.Parallel()
	f, text := newSite(t).filledForm().sync(), withGPT("plugins: {allow: 'slack'}")
	f.Fill(configJSON, text)
	f.pick("Codex")

	assert.Contains(t, f.Error(configJSON), "plugins.allow must be an array of strings")
	assert.Equal(t, text, f.Value(configJSON))
	assert.True(t, f.Has("#advanced[open]"))
	assert.Equal(t, "configuration", f.focus())
	assert.Equal(t, "OpenClaw", f.chosen("#harness"))
	assert.Equal(t, "Embedded", f.Value(executionMode))
}

func TestBrowserChatIsOfferedOnlyWhereItIsSetUp(t *testing.T) {
	t.Parallel()
	f := newSite(t).filledForm()
	assert.False(t, f.Has("#browser-chat"))
	assert.False(t, f.forge("browser-chat", "on").create().NativeAdmin)

	f = newSiteWith(t, webtest.Options{BrowserChat: true}).filledForm()
	f.Tick("Enable browser chat", true)
	assert.Contains(t, f.pick("Codex").Text("#summary"), "gateway in front")
	f.Fill(apiKey, apptest.Key)
	assert.True(t, f.create().NativeAdmin)
}

func TestCapabilitiesThatArriveLateChangeNoChoiceAndDeployNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	reads := s.watchReads()
	reads.fail(installationRead)
	f := s.filledForm()
	assert.Equal(t, []string{"OpenClaw"}, f.choices("#harness"))
	assert.False(t, f.Has("#deploy-now"))

	reads.fail()
	assert.Equal(t, []string{"OpenClaw", "Codex"}, f.secondTab().choices("#harness"))
	assert.Equal(t, compute.Embedded, f.create().ExecutionMode)
	assert.Equal(t, oneAgent, s.holdings())
	assert.Zero(t, s.Count("provisionings"))
}

func TestWithoutDedicatedModeOpenClawIsAdvisedOnlyIfTheFormCanSwitch(t *testing.T) {
	t.Parallel()
	f := newSite(t).filledForm().pick("Codex")
	f.Fill(apiKey, apptest.Key)
	f = f.failingAt(agentStage).restart(local.Options{Offer: compute.Offer{NoDedicated: true}})
	assert.Equal(t, []string{"OpenClaw"}, f.site.emptyForm(f.site.Admin).choices("#harness"))
	assert.Equal(t, "Codex", f.chosen("#harness"))

	assert.NotContains(t, f.refused(), useOpenClaw)
	assert.Contains(t, f.Error(executionMode), "--dedicated=false")
	assert.True(t, f.Locked("#harness-openclaw"))

	f.Press("Discard saved Configuration")
	assert.Contains(t, f.refused(), useOpenClaw)
	assert.Empty(t, f.pick("OpenClaw").Error(executionMode))
	assert.Equal(t, compute.Embedded, f.create().ExecutionMode)
}

func TestAnOperatorManagedKeyThatIsMissingNamesItsSettingUntilThatIsSet(t *testing.T) {
	t.Parallel()
	withKey := local.Options{Offer: compute.Offer{OperatorKeys: map[provider.Kind]string{provider.OpenAI: apptest.Key}}}
	s := siteIn(t, "", withKey)
	assert.NotContains(t, s.emptyForm(s.Admin).HTML, "Operator-managed")
	managed := &agent.HarnessAuth{Method: agent.MethodOperator}
	stale := s.edit(s.Admin, s.agentWith(managed))
	stale.Fill(agentName, "Scout")

	f := stale.sync().restart(local.Options{})
	assert.Equal(t, "Operator-managed", f.chosen("#auth-method"))
	assert.Contains(t, f.Text("#auth-method-notes"), "BERTH_OPERATOR_KEY_OPENAI")
	assert.True(t, f.Has("#create[disabled]"))
	assert.Contains(t, f.Press("#enter").Text("#problems"), "BERTH_OPERATOR_KEY_OPENAI")

	f = f.restart(withKey)
	assert.NotContains(t, f.HTML, "BERTH_OPERATOR_KEY_OPENAI")
	saved := f.create()
	assert.Equal(t, "Scout", saved.Name)
	assert.Equal(t, managed, saved.HarnessAuth)
}
