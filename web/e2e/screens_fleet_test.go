package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/harness/harnesstest"
	"berth/web/webtest"
)

func TestScreensOfAFleetKeepTheSelectionAndFollowABatch(t *testing.T) {
	t.Parallel()
	driver := new(apptest.Interceptor)
	site := webtest.New(t, webtest.Options{Prefix: "/tools/agents", Options: apptest.Options{WithoutSchema: true, Adjust: driver.Install}})
	billing, triage := site.RunningAgent("Billing"), site.RunningAgent("Triage of the harbour's <b>night</b> shift")
	site.Exec(`UPDATE agents SET deployed_with = 'Stand-in 1'`)
	site.Agent("Idle")
	starting := site.Agent("Archive")
	arrived, release := driver.Hold(apptest.BeforeStart)
	_, err := site.Deployments.Deploy(t.Context(), site.Admin, site.Namespace, starting.ID)
	require.NoError(t, err)
	<-arrived

	// By keyboard, while the list refreshes itself.
	p := signedIn(t, site, site.URL, "/agents")
	read[bool](p, `(document.querySelector(%s).focus(), true)`, "#"+billing.ID+" input")
	p.do(chromedp.KeyEvent(" " + kb.Tab + kb.Tab + " " + kb.Tab + kb.Tab + " "))
	release()
	p.seeIn("#"+starting.ID, "Running")
	assert.Equal(t, 3, read[int](p, `document.querySelectorAll("[name=agent]:checked").length`))
	assert.Equal(t, triage.ID, read[string](p, `document.activeElement.value`))
	p.inspect("fleet-selected")
	p.click("Redeploy…")
	p.see("Will redeploy")
	p.inspect("fleet-preview")

	site.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "bad config"})
	_, release = driver.Hold(apptest.BeforeStart)
	p.click("Redeploy 2 Agents")
	p.see("1 under way")
	p.inspect("fleet-under-way")
	release()
	p.see("Halted because “Billing” failed")
	p.inspect("fleet-halted")
	p.click("All batches")
	p.see("1 failed, 1 skipped, 1 not tried")
	p.inspect("fleet-batches")

	p.open(site.URL + "/console/agents?status=running")
	p.choose("Runtime", "Older than Berth's")
	p.await(`location.search.includes("runtime=older") && !document.getElementById(%s)`, starting.ID)
	p.inspect("fleet-filtered")
	p.open(site.URL + "/console/agents/" + triage.ID)
	p.see("It was deployed with Stand-in 1")
	p.inspect("fleet-older-runtime")
}
