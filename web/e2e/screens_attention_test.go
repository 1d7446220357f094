package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/harness/harnesstest"
	"berth/internal/webhook/webhooktest"
	"berth/web/webtest"
)

func TestScreensOfNeedsAttentionAreLiveAndAccessible(t *testing.T) {
	t.Parallel()
	receiver := webhooktest.New(t)
	site := webtest.New(t, webtest.Options{Prefix: "/tools/agents", Options: apptest.Options{Adjust: apptest.SurveyQuickly}})
	p := signedIn(t, site, site.URL, "/attention")
	p.see("Nothing needs attention")
	p.inspect("attention-empty")

	site.SpendBudget(access.Agent(site.Namespace, site.Agent(strings.Repeat("Harbourmaster", 9)).ID), 900)
	site.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "no"})
	site.Deploy(site.Agent("Triage").ID)
	p.seeIn("#attention-count", "2")
	p.see("Version 1 of “Triage” failed to deploy")
	p.inspect("attention-full")

	p.click("Webhook")
	p.see("No webhook")
	p.inspect("webhook-empty")
	p.click("Add webhook")
	p.expectLogged("422")
	p.fill("URL", "see "+receiver.URL)
	p.click("Save webhook")
	p.see("must not contain spaces")
	assert.Equal(t, "see "+receiver.URL, p.value("URL"))
	p.inspect("webhook-refused")

	receiver.Answer(webhooktest.With(http.StatusOK, ""), webhooktest.With(http.StatusTooManyRequests, "", "Retry-After", "600"), webhooktest.With(http.StatusNotFound, ""))
	p.fill("URL", receiver.URL)
	p.click("Save webhook")
	p.see("Signing key")
	p.await(`document.getElementById("url").value === ""`)
	assert.True(t, receiver.Next().IsSignedWith(p.value("Signing key")))
	p.inspect("webhook-key")

	site.Poll("the second delivery", func() bool { return site.Count(`deliveries WHERE retry_at IS NOT NULL`) == 1 })
	p.click("Send a test")
	p.see("The test was not delivered")
	p.inspect("webhook-deliveries")
}
