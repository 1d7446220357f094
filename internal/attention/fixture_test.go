package attention_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/attention"
	"berth/internal/db"
	"berth/internal/webhook"
	"berth/internal/webhook/webhooktest"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// fixture is a served Berth whose Namespace has a webhook.
type fixture struct {
	*webtest.Site
	t        *testing.T
	driver   *apptest.Interceptor
	stuck    stuck
	receiver *webhooktest.Receiver
	key      string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t, driver: &apptest.Interceptor{}, receiver: webhooktest.New(t)}
	f.Site = webtest.New(t, webtest.Options{Prefix: "/tools/agents", Options: apptest.Options{WithoutSchema: true, Adjust: func(parts *app.Parts) {
		f.driver.Install(parts)
		f.stuck.Driver, parts.Driver = parts.Driver, &f.stuck
		apptest.SurveyQuickly(parts)
	}}})
	saved, err := f.Webhooks.Save(t.Context(), f.Admin, f.Namespace, webhook.Input{URL: f.receiver.URL})
	require.NoError(t, err)
	f.key = saved.SigningKey
	return f
}

func (f *fixture) seenBy(actor access.Actor) []attention.Entry {
	f.t.Helper()
	page, _, err := f.Attention.List(f.t.Context(), actor, f.Namespace, db.Range{})
	require.NoError(f.t, err)
	return page.Items
}

// expect waits for a signed delivery, and checks that the list has the same entry
// and no other. It returns that with the page that it links to.
func (f *fixture) expect(kind attention.Kind, title string) (attention.Entry, *webtest.Tab) {
	f.t.Helper()
	sent := f.receiver.Next()
	assert.True(f.t, sent.IsSignedWith(f.key))
	assert.NotContains(f.t, sent.Body, apptest.Key)
	require.Equal(f.t, []string{string(kind), title}, []string{sent.Text("type"), sent.Text("data.title")})

	entries := f.seenBy(f.Admin)
	require.Len(f.t, entries, 1)
	e := entries[0]
	assert.Equal(f.t,
		[]string{e.ID, e.Title, e.Detail, e.URL, e.AgentID, f.Namespace, "default"},
		[]string{
			sent.Text("data.id"), sent.Text("data.title"), sent.Text("data.detail"), sent.Text("data.url"),
			sent.Text("data.agentId"), sent.Text("data.namespaceId"), sent.Text("data.namespaceName"),
		})
	page := f.Browser(f.Admin).Go(e.URL)
	require.Equal(f.t, http.StatusOK, page.Status)
	return e, page
}

// expectEnd checks that the list is empty, and that nothing else was ever sent.
func (f *fixture) expectEnd() {
	f.t.Helper()
	assert.Empty(f.t, f.seenBy(f.Admin))
	f.Poll("the webhook to catch up", func() bool { return f.Count(`announcements`)+f.Count(`deliveries WHERE state = 'waiting'`) == 0 })
	assert.Zero(f.t, f.receiver.Unread())
}

// expectOnlyFor checks who sees the one entry, in the list and in the sidebar's count.
func (f *fixture) expectOnlyFor(insider access.Actor, outsiders ...access.Actor) {
	f.t.Helper()
	count := func(actor access.Actor) int {
		n, err := f.Attention.Count(f.t.Context(), actor, f.Namespace)
		require.NoError(f.t, err)
		return n
	}
	assert.Len(f.t, f.seenBy(insider), 1)
	f.Poll("the count", func() bool { return count(insider) == 1 })
	for _, outsider := range outsiders {
		assert.Empty(f.t, f.seenBy(outsider), outsider.Name)
		assert.Zero(f.t, count(outsider), outsider.Name)
	}
	assert.Zero(f.t, count(f.Nobody("Stranger")))
	assert.Zero(f.t, f.Count(`audit_events WHERE outcome = 'refused'`), "looking is not a refusal")
}

func (f *fixture) on(agentID string, role access.Role) access.Actor {
	return f.Actor(string(role)+" of the Agent", role, access.Agent(f.Namespace, agentID))
}

func (f *fixture) viewer() access.Actor {
	return f.Actor("Viewer", access.Viewer, access.Namespace(f.Namespace))
}

// neighbour owns another Agent of the Namespace.
func (f *fixture) neighbour() access.Actor { return f.on(f.Agent("Next door").ID, access.Owner) }
