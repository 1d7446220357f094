package console_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/harness"
	"berth/internal/naming"
	"berth/internal/secret"
	"berth/internal/workspace"
	"berth/web/webtest"
)

func TestTheNameRuleIsCheckedBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	for name, message := range map[string]string{" ": "Enter an Agent name", "a\tb": "control characters", strings.Repeat("x", naming.MaxLength+1): "200 characters"} {
		f.Fill(agentName, name).Fill(apiKey, apptest.Key)
		f.refused()
		assert.Contains(t, f.Error(agentName), message)
		assert.Len(t, f.Texts("#problems li"), 1)
	}
	assert.Zero(t, s.holdings())
}

func TestASubmitNeedsThePermissionThatItsPageDid(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	s.Exec(`UPDATE access_bindings SET role_id = ?`, access.Viewer)

	assert.Equal(t, http.StatusForbidden, f.Press("#create").Status)
	assert.Zero(t, s.holdings())
}

func TestDefaultFilesThatChangedUnderADraftArePointedOutOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().sync()
	stored, err := s.Creations.Open(t.Context(), s.Admin, s.Namespace, f.draftID())
	require.NoError(t, err)
	stored.Draft.DefaultsID = "from an older Berth"
	sealed, err := s.Installation.Sealer.SealJSON(stored.ID, stored.Content)
	require.NoError(t, err)
	s.Exec(`UPDATE drafts SET sealed_form = ?`, sealed)

	f.Fill(apiKey, apptest.Key)
	assert.Contains(t, f.refused(), "default workspace files have changed")
	assert.Zero(t, s.holdings())
	f.retry()
	assert.Equal(t, []string{workspace.DefaultsID()}, s.column(`SELECT defaults_id FROM agents`))
}

func TestTheRuntimesSchemaRefusesBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	audited := s.Count("audit_events")
	f.Fill(configJSON, withGPT("gateway: {port: 'high'}, gatewya: {}"))
	f.refused()

	assert.Contains(t, f.Error(configJSON), "gateway.port")
	assert.Contains(t, f.Error(configJSON), "gatewya")
	assert.Zero(t, s.holdings())
	assert.Equal(t, audited, s.Count("audit_events"))
}

func TestUntilTheRuntimeIsInstalledItsCheckIsLeftToTheDeploy(t *testing.T) {
	t.Parallel()
	s := newSiteWith(t, webtest.Options{Options: apptest.Options{Adjust: func(p *app.Parts) { p.Harness = notInstalled{p.Harness} }}})
	f := s.filledForm()
	assert.Contains(t, f.Text("#summary"), "will run at deploy")

	f.Fill(configJSON, withGPT("gatewya: {}"))
	assert.Contains(t, string(s.configurationOf(f.create()).Values), "gatewya")
}

type notInstalled struct{ harness.Harness }

func (notInstalled) Installed() bool { return false }

func TestAPreflightThatTimesOutSavesNothingAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	runtime := new(stalling)
	s := newSiteWith(t, webtest.Options{Options: apptest.Options{Adjust: func(p *app.Parts) {
		runtime.Harness, p.Harness, p.PreflightTimeout = p.Harness, runtime, time.Millisecond
	}}})
	f := s.filledForm()
	assert.Contains(t, f.refused(), "took too long")
	assert.Equal(t, "Triage", f.Value(agentName))
	assert.Zero(t, s.holdings())

	runtime.recovered.Store(true)
	s.Creations.PreflightTimeout = time.Hour
	f.Fill(apiKey, apptest.Key)
	assert.Equal(t, "Triage", f.create().Name)
}

// stalling is a runtime whose check lasts as long as its caller waits.
type stalling struct {
	harness.Harness
	recovered atomic.Bool
}

func (h *stalling) Admit(ctx context.Context, _ json.RawMessage) error {
	if !h.recovered.Load() {
		<-ctx.Done()
	}
	return ctx.Err()
}

func TestASecretOfAnotherNamespaceCannotBeBound(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	elsewhere, err := s.Namespaces.Create(t.Context(), s.Admin, "elsewhere")
	require.NoError(t, err)
	foreign, err := s.Secrets.Create(t.Context(), s.Admin, elsewhere.ID, secret.Input{Name: "Theirs", Value: apptest.Key})
	require.NoError(t, err)
	own := s.Secret("Ours", apptest.Key)

	f := s.filledForm().useSecret(own.ID)
	f.Fill("#secret-"+own.ID, foreign.ID)
	assert.Contains(t, f.refused(), "no such Secret")
	assert.NotContains(t, f.HTML, "Theirs")
	assert.Zero(t, s.Count("agents"))
}
