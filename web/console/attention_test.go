package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/webhook/webhooktest"
	"berth/web/webtest"
)

func TestNeedsAttentionIsCountedOnEveryPageAndLeadsToTheFix(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true, Adjust: apptest.SurveyQuickly}})
	tab := site.Browser(site.Admin).Open("/attention")
	assert.Contains(t, tab.Text("main"), "Nothing needs attention")
	assert.True(t, tab.Has("#attention-count[hidden]"))

	site.SpendBudget(access.Agent(site.Namespace, site.Agent(`<b>&"`).ID), 900)
	site.Poll("the count", func() bool { return tab.Open("/secrets").Text("#attention-count") == "1 open" })
	assert.Equal(t, `“<b>&"” is close to its monthly budget`, tab.Open("/attention").Text("#entries strong"))
	viewer := site.Browser(site.Actor("Viewer", access.Viewer, access.Namespace(site.Namespace))).Open("/attention")
	assert.True(t, viewer.Has("#entries strong"))
	assert.False(t, viewer.Has(`a[href*="/webhook"]`))

	tab.Follow("See the budget").Fill("Monthly budget", "2M").Press("Save budget").Open("/attention")
	assert.Contains(t, tab.Text("main"), "Nothing needs attention")
	assert.True(t, tab.Has("#attention-count[hidden]"))
}

func TestAWebhookIsSavedTestedAndRemovedWithoutShowingItsURL(t *testing.T) {
	t.Parallel()
	receiver, site := webhooktest.New(t), webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})
	tab := site.Browser(site.Admin).Open("/attention").Follow("Webhook")

	tab.Fill("URL", "see "+receiver.URL).Pick("Slack message").Press("Save webhook")
	assert.Contains(t, tab.Error("URL"), "must not contain spaces")
	assert.True(t, tab.Has("#format-slack[checked]"))
	assert.NotContains(t, tab.HTML, receiver.Token)

	key := tab.Fill("URL", receiver.URL).Pick("Signed JSON").Press("Save webhook").Value("Signing key")
	assert.NotContains(t, tab.HTML, receiver.Token)
	assert.Equal(t, "The test was delivered.", tab.Press("Send a test").Text("#tested"))
	assert.True(t, receiver.Next().IsSignedWith(key))
	assert.NotContains(t, tab.HTML, key)

	receiver.Answer(webhooktest.With(http.StatusBadGateway, ""))
	assert.Contains(t, tab.Press("Send a test").Text("#tested"), "not delivered. The receiver answered 502")
	assert.Equal(t, []string{"Failed", "Delivered"}, tab.Texts("#deliveries .badge"))

	tab.Press("Remove webhook")
	assert.Contains(t, tab.Text("main"), "No webhook")
}
