package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/harness/harnesstest"
	"berth/web/webtest"
)

func TestAnAnswerStreamsThroughAReloadAndCanBeStopped(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	p := signedIn(t, site, site.URL, "/agents/"+site.RunningAgent("Slow").ID+"/chat")
	p.fill("Message", harnesstest.Hang)
	p.click("Send")
	p.seeIn(".reply", harnesstest.HangReply)
	require.Empty(t, p.value("Message"))

	p.open(p.url())
	p.seeIn(".reply", "Answering")
	p.fill("Message", "half a thought")
	p.click("Stop answer")
	p.see("Stopped before the answer was complete")
	require.Equal(t, "half a thought", p.value("Message"))

	p.click("New conversation")
	p.see("No messages yet")
}

func TestLogsFollowLiveAndSayWhenTheSessionHasEnded(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	a := site.Agent("Talkative")
	p := signedIn(t, site, site.URL, "/agents/"+a.ID+"/logs")
	require.Empty(t, read[string](p, `document.getElementById("log").textContent`))

	site.Deploy(a.ID)
	p.seeIn("#log", "started")
	p.seeIn("#agent-status", "Running")

	site.Exec(`DELETE FROM sessions`)
	p.seeIn("#toasts", "no longer live")
}
