package webhook_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/attention"
	"berth/internal/fault"
	"berth/internal/installation"
	"berth/internal/webhook"
	"berth/internal/webhook/webhooktest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

type fixture struct {
	*apptest.Berth
	t *testing.T
}

func start(t *testing.T, dataDir string) fixture {
	t.Helper()
	return fixture{apptest.New(t, apptest.Options{
		DataDir: dataDir, WithoutSchema: true, Adjust: apptest.SurveyQuickly,
		EntryLinks: func(attention.Entry) string { return "https://berth.example/page?a=1&b=2" },
	}), t}
}

// connected has a webhook of signed JSON.
func connected(t *testing.T) (f fixture, receiver *webhooktest.Receiver, key string) {
	t.Helper()
	t.Parallel()
	receiver, f = webhooktest.New(t), start(t, "")
	return f, receiver, f.save(receiver.URL, webhook.JSON)
}

func (f fixture) save(url string, format webhook.Format) (key string) {
	f.t.Helper()
	saved, err := f.Webhooks.Save(f.t.Context(), f.Admin, f.Namespace, webhook.Input{URL: url, Format: format})
	require.NoError(f.t, err)
	return saved.SigningKey
}

// raise makes something need attention.
func (f fixture) raise(agentName string) {
	f.t.Helper()
	f.SpendBudget(access.Agent(f.Namespace, f.Agent(agentName).ID), 900)
}

func (f fixture) get() webhook.Webhook {
	f.t.Helper()
	w, err := f.Webhooks.Get(f.t.Context(), f.Admin, f.Namespace)
	require.NoError(f.t, err)
	return w
}

func (f fixture) test() webhook.Delivery {
	f.t.Helper()
	d, err := f.Webhooks.Test(f.t.Context(), f.Admin, f.Namespace)
	require.NoError(f.t, err)
	return d
}

// awaitLatest waits until the newest delivery has had that many attempts.
func (f fixture) awaitLatest(attempts int) (d webhook.Delivery) {
	f.t.Helper()
	f.Poll("an attempt", func() bool {
		if all := f.get().Deliveries; len(all) > 0 {
			d = all[0]
		}
		return d.Attempts == attempts
	})
	return d
}

func TestTheURLAndTheKeyAreKeptNowhereInTheClear(t *testing.T) {
	f, receiver, key := connected(t)
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	receiver.Answer(hangUp, webhooktest.With(http.StatusGone, "Cannot POST "+receiver.URL))

	tested := f.test()
	f.raise("Triage")
	receiver.Next()
	receiver.Next()
	f.Poll("the failure", func() bool { return f.Count(`deliveries WHERE state = 'failed'`) == 2 })

	assert.Contains(t, tested.Outcome, "Berth could not connect to the receiver")
	assert.Equal(t, 2, f.Count(`audit_events WHERE action IN ('set-webhook', 'test-webhook')`))
	shown, err := json.Marshal(f.get())
	require.NoError(t, err)
	f.Shutdown()
	stored, err := os.ReadFile(filepath.Join(f.Installation.Dir, installation.DatabaseFile))
	require.NoError(t, err)
	require.Contains(t, f.Logs.String(), "webhook not delivered")
	for _, secret := range []string{receiver.Token, strings.TrimPrefix(key, "whsec_")} {
		assert.NotContains(t, string(shown)+f.Logs.String(), secret)
		assert.Zero(t, strings.Count(string(stored), secret))
	}
}

func TestAFailedDeliveryIsRetriedUnderItsIDAndHoldsItsPlace(t *testing.T) {
	f, receiver, key := connected(t)
	receiver.Answer(webhooktest.With(http.StatusServiceUnavailable, ""))

	f.raise("First")
	refused := receiver.Next()
	f.raise("Second")
	again, next := receiver.Next(), receiver.Next()

	assert.Equal(t, []string{refused.ID(), refused.Body}, []string{again.ID(), again.Body})
	assert.True(t, again.IsSignedWith(key))
	assert.Equal(t, "Second", next.Text("data.agentName"))
	assert.NotEqual(t, refused.ID(), next.ID())
	first := f.get().Deliveries[1]
	assert.Equal(t, []any{refused.ID(), webhook.Delivered, 2}, []any{first.ID, first.State, first.Attempts})
}

func TestRetryAfterIsObeyedUntilTheWebhookIsReplaced(t *testing.T) {
	f, receiver, oldKey := connected(t)
	receiver.Answer(webhooktest.With(http.StatusTooManyRequests, "rate_limited", "Retry-After", "600"))
	before := time.Now()

	f.raise("Triage")
	d := f.awaitLatest(1)

	assert.Equal(t, []any{webhook.Waiting, "The receiver answered 429 Too Many Requests"}, []any{d.State, d.Outcome})
	assert.WithinRange(t, *d.RetryAt, before.Add(10*time.Minute), time.Now().Add(10*time.Minute))
	assert.Equal(t, webhook.Delivered, f.test().State, "a test does not wait its turn")

	other := webhooktest.New(t)
	newKey := f.save(other.URL, webhook.JSON)
	moved := other.Next()
	assert.Equal(t, d.ID, moved.ID())
	assert.True(t, moved.IsSignedWith(newKey))
	assert.False(t, moved.IsSignedWith(oldKey))
	assert.Equal(t, 2, receiver.Unread())
}

func TestARestartNeitherLosesNorRepeatsADelivery(t *testing.T) {
	f, receiver, key := connected(t)
	f.raise("Delivered")
	receiver.Next()
	f.awaitLatest(1)
	receiver.Answer(webhooktest.Silence)
	f.raise("Cut off")
	cutOff := receiver.Next()

	f.Shutdown()
	f = start(t, f.Installation.Dir)
	f.raise("Later")

	again := receiver.Next()
	assert.Equal(t, cutOff.ID(), again.ID())
	assert.True(t, again.IsSignedWith(key))
	assert.Equal(t, "Later", receiver.Next().Text("data.agentName"))
	assert.Equal(t, 3, f.Count(`deliveries`))
}

func TestASilentReceiverHoldsUpNothingElseAndItsBacklogIsBounded(t *testing.T) {
	t.Parallel()
	silent, prompt := webhooktest.New(t), webhooktest.New(t)
	f := fixture{apptest.New(t, apptest.Options{WithoutSchema: true, Adjust: func(parts *app.Parts) { parts.SurveyInterval = time.Hour }}), t}
	f.save(silent.URL, webhook.JSON)
	silent.Answer(slices.Repeat([]http.HandlerFunc{webhooktest.Silence}, 10)...)
	other, err := f.Namespaces.Create(t.Context(), f.Admin, "Other")
	require.NoError(t, err)
	_, err = f.Webhooks.Save(t.Context(), f.Admin, other.ID, webhook.Input{URL: prompt.URL})
	require.NoError(t, err)
	survey := attention.Survey{}
	for i := range 150 {
		survey[f.Namespace] = append(survey[f.Namespace], attention.Entry{ID: fmt.Sprint(i), NamespaceID: f.Namespace})
	}

	require.NoError(t, f.Webhooks.Announce(t.Context(), survey))
	silent.Next()
	survey[other.ID] = []attention.Entry{{ID: "elsewhere", NamespaceID: other.ID}}
	require.NoError(t, f.Webhooks.Announce(t.Context(), survey))

	assert.Equal(t, "elsewhere", prompt.Next().Text("data.id"))
	f.RunningAgent("Triage")
	assert.Equal(t, 100, f.Count(`deliveries WHERE namespace_id = ?`, f.Namespace))

	// What has waited a day is dropped, which makes room for the rest.
	f.Exec(`UPDATE deliveries SET event = json_set(event, '$.timestamp', '2001-01-01T00:00:00Z')`)
	f.save(prompt.URL, webhook.JSON)
	f.Poll("the backlog to lapse", func() bool { return f.Count(`deliveries WHERE state = 'waiting'`) == 0 })
	assert.Equal(t, 20, f.Count(`deliveries WHERE namespace_id = ? AND outcome LIKE '%within a day'`, f.Namespace))
	require.NoError(t, f.Webhooks.Announce(t.Context(), survey))
	assert.Equal(t, "100", prompt.Next().Text("data.id"))
}

func TestRemovingTheWebhookOrItsNamespaceLeavesNothing(t *testing.T) {
	f, receiver, _ := connected(t)
	receiver.Answer(webhooktest.Silence)
	f.SpendBudget(access.Namespace(f.Namespace), 900)
	receiver.Next()
	left := func() int { return f.Count(`webhooks`) + f.Count(`announcements`) + f.Count(`deliveries`) }

	require.NoError(t, f.Webhooks.Remove(t.Context(), f.Admin, f.Namespace))
	assert.Zero(t, left())
	_, err := f.Webhooks.Test(t.Context(), f.Admin, f.Namespace)
	require.ErrorIs(t, err, webhook.ErrNone)

	f.save(receiver.URL, webhook.JSON)
	assert.Equal(t, "budget.warning", receiver.Next().Text("type"), "a new webhook hears of what is open")
	require.NoError(t, f.Namespaces.Delete(t.Context(), f.Admin, f.Namespace))
	assert.Zero(t, left())
}

func TestARedirectIsNotFollowed(t *testing.T) {
	f, receiver, _ := connected(t)
	elsewhere := webhooktest.New(t)
	receiver.Answer(webhooktest.With(http.StatusTemporaryRedirect, "", "Location", elsewhere.URL))

	d := f.test()

	assert.Equal(t, webhook.Failed, d.State)
	assert.Contains(t, d.Outcome, "follows no redirect")
	assert.Zero(t, elsewhere.Unread())
}

func TestAnAddressHasTheReachOfWhoeverSavedIt(t *testing.T) {
	t.Parallel()
	receiver, f := webhooktest.New(t), start(t, "")
	in := webhook.Input{URL: receiver.URL}

	_, err := f.Webhooks.Save(t.Context(), f.Actor("Local admin", access.NamespaceAdmin, access.Namespace(f.Namespace)), f.Namespace, in)
	require.ErrorContains(t, err, "--allow-host")
	assert.Equal(t, "/url", fault.From(err).Problems()[0].Path)
	assert.NotContains(t, err.Error(), receiver.Token)

	former := f.Actor("Former admin", access.InstallationAdmin, access.Installation())
	_, err = f.Webhooks.Save(t.Context(), former, f.Namespace, in)
	require.NoError(t, err)
	f.Exec(`DELETE FROM access_bindings WHERE subject_id = ?`, former.ID)
	assert.Contains(t, f.test().Outcome, "may not connect")
	assert.Zero(t, receiver.Unread())
}

func TestAWebhookCannotTellItsOwnerOfAgentsThatTheyMayNotRead(t *testing.T) {
	f, receiver, _ := connected(t)
	blind := f.Holder(access.Namespace(f.Namespace), "administer namespace")

	_, saveErr := f.Webhooks.Save(t.Context(), blind, f.Namespace, webhook.Input{URL: receiver.URL})
	_, getErr := f.Webhooks.Get(t.Context(), blind, f.Namespace)

	require.ErrorContains(t, saveErr, "the Agent permission “read”")
	require.ErrorContains(t, getErr, "the Agent permission “read”")
}

func TestSlackGetsNamesAsPlainText(t *testing.T) {
	t.Parallel()
	slack, f := webhooktest.NewSlack(t), start(t, "")
	assert.Empty(t, f.save(slack.URL, webhook.Slack))

	f.raise("<!channel> & *<https://example.com|pay>*")

	sent := slack.Next()
	const title = "“&lt;!channel&gt; &amp; *&lt;https://example.com|pay&gt;*” is close to its monthly budget"
	assert.Equal(t, []string{title, "false"}, []string{sent.Text("text"), sent.Text("mrkdwn")})
	assert.Equal(t, []string{title, "plain_text"}, []string{sent.Text("blocks.0.text.text"), sent.Text("blocks.0.text.type")})
	assert.Equal(t, "<https://berth.example/page?a=1&amp;b=2|Open in Berth>", sent.Text(`blocks.2.elements.#(type=="mrkdwn").text`))
	assert.Equal(t, webhook.Delivered, f.awaitLatest(1).State)
}

func TestSlackTakesTheLongestCauseAndItsRefusalsAreExplained(t *testing.T) {
	t.Parallel()
	slack, f := webhooktest.NewSlack(t), start(t, "")
	f.save(slack.URL, webhook.JSON)
	assert.Contains(t, f.test().Outcome, "wants Slack's format")
	f.save(slack.URL, webhook.Slack)
	slack.Answer(webhooktest.With(http.StatusNotFound, "no_service"))
	assert.Contains(t, f.test().Outcome, "404 Not Found. Slack no longer knows this URL")

	f.Runtime.FailLaunch(fault.New(fault.ResourceConflict, "%s", strings.Repeat("&", 5000)))
	f.Deploy(f.Agent("Triage").ID)

	f.Poll("the delivery", func() bool { return f.Count(`deliveries WHERE state <> 'waiting'`) == 3 })
	assert.Equal(t, webhook.Delivered, f.get().Deliveries[0].State)
}
