package console_test

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/harness"
	"berth/web/webtest"
)

// meddling is a runtime that lets something happen during preflight's last check.
type meddling struct {
	harness.Harness
	next atomic.Pointer[func()]
}

func (h *meddling) Admit(ctx context.Context, values json.RawMessage) error {
	if meddle := h.next.Swap(nil); meddle != nil {
		(*meddle)()
	}
	return h.Harness.Admit(ctx, values)
}

func TestAPermissionWithdrawnAfterPreflightStopsTheWork(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		role access.Role
		left holdings
	}{
		"the Member's Role":       {access.Member, holdings{Secrets: 2}},
		"the Secret's share":      {access.SecretUser, holdings{Secrets: 2, Configurations: 1}},
		"the right to type a key": {access.Builder, holdings{Secrets: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runtime := new(meddling)
			m := teamIn(newSiteWith(t, webtest.Options{Options: apptest.Options{Adjust: func(p *app.Parts) {
				runtime.Harness, p.Harness = p.Harness, runtime
			}}}))
			f := m.form().sync()
			if c.role == access.Builder {
				require.NoError(t, m.Access.Bind(t.Context(), m.member.ID, access.Builder, access.Namespace(m.Namespace)))
				f.sync().Pick("Type a key").Fill(apiKey, apptest.Key)
			}
			runtime.next.Store(new(func() {
				assert.NoError(t, m.DB.Exec(t.Context(), `DELETE FROM access_bindings WHERE role_id = ?`, c.role))
			}))

			assert.Contains(t, f.refused(), "You need the")
			assert.Equal(t, "Triage", f.Value(agentName))
			assert.Equal(t, c.left, m.holdings())
		})
	}
}

func TestAMemberWhoseGrantsWereTriedAndFailedRetriesThem(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	m.watchReads().fail(permissionsRead)
	f := m.emptyForm(m.member).useSecret(m.shared)
	f.Fill(agentName, "Triage").Choose("Model", gpt.Name)
	f.failingAt(grantsStage)

	m.unshare(m.shared)
	assert.Contains(t, f.Press("Retry credential access").Text("#problems"), "permission “operate”")
	assert.Zero(t, m.holdings().Grants, "nobody gives what they no longer hold")

	m.share(m.shared)
	f.retry()
	assert.Equal(t, []string{m.shared}, m.column(`SELECT scope_id FROM access_bindings WHERE subject_id = ?`, f.shownAgent().ServicePrincipalID))
}
