package remote_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/remote"
	"berth/internal/webhook/webhooktest"
)

func TestWhatNeedsAttentionIsListedWithItsPage(t *testing.T) {
	s := serve(t)
	assert.Empty(t, s.json("attention").Array())
	id := s.Agent("Triage").ID

	s.SpendBudget(access.Agent(s.Namespace, id), 900)

	assert.Equal(t, "budget.warning", s.json("attention").Get("0.kind").Str)
	listed := s.run("attention")
	assert.Contains(t, listed, "“Triage” is close to its monthly budget")
	assert.Contains(t, listed, s.URL+"/console/agents/"+id)
}

func TestAWebhookIsSetFromStandardInputAndTested(t *testing.T) {
	s := serve(t)
	receiver, slack := webhooktest.New(t), webhooktest.NewSlack(t)
	s.fails(remote.ExitNotFound, "webhook", "get")

	key := strings.TrimSpace(s.piped(receiver.URL+"\n", "webhook", "set"))
	s.run("webhook", "test")
	assert.True(t, receiver.Next().IsSignedWith(key))

	assert.Empty(t, s.piped(slack.URL, "webhook", "set", "--slack"))
	slack.Answer(webhooktest.With(http.StatusGone, "channel_is_archived"))
	assert.Contains(t, s.fails(remote.ExitUnavailable, "webhook", "test"), "The Slack channel is archived")
	assert.Regexp(t, `(?s)Slack message.*failed.*delivered`, s.run("webhook", "get"))
	assert.NotContains(t, s.json("webhook", "get").Raw, slack.Token)

	s.fails(remote.ExitUnconfirmed, "webhook", "delete")
	s.run("webhook", "delete", "--yes")
	s.fails(remote.ExitNotFound, "webhook", "test")
}
