package e2e

import (
	"net/http"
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

func TestAMessageSentWhileTheLastIsOnItsWayIsSentOrRefusedAloud(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	between := newProxy(t, site)
	p := signedIn(t, site, between.url, "/agents/"+site.RunningAgent("Quick").ID+"/chat")
	held, release := between.holdNextReply()
	p.fill("Message", "first")
	p.pressEnter()
	<-held
	p.seeIn(".turn:not([data-state=answering])", harnesstest.ReplyTo("first"))

	p.fill("Message", harnesstest.Hang)
	p.pressEnter()
	release()
	p.see(harnesstest.HangReply)
	p.await(`field("Message").value === ""`)

	p.expectStatus(http.StatusConflict)
	p.fill("Message", "third")
	p.pressEnter()
	p.seeIn("#toasts", "still answering")
	require.Equal(t, "third", p.value("Message"))
}

func TestAMessageSentAfterTheSessionEndedStaysInItsBox(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	p := signedIn(t, site, site.URL, "/agents/"+site.RunningAgent("Patient").ID+"/chat")
	p.expectStatus(http.StatusUnauthorized)
	p.chat("first", harnesstest.ReplyTo("first"))

	site.Exec(`DELETE FROM sessions`)
	p.fill("Message", "a long second thought")
	p.pressEnter()
	p.seeIn("#toasts", "Sign in in a new tab")
	require.Equal(t, "a long second thought", p.value("Message"))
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
