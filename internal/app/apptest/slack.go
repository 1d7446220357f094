package apptest

import (
	"crypto/rand"

	"berth/internal/slack/slacktest"
)

// SlackWorkspace points Berth at a new stand-in for Slack, and stores its bot token as a Secret.
func (b *Berth) SlackWorkspace() (workspace *slacktest.Server, secretID string) {
	b.tb.Helper()
	workspace = slacktest.New(b.tb)
	b.Slack.URL = workspace.URL
	return workspace, b.Secret("Slack bot token "+rand.Text()[:6], workspace.BotToken).ID
}
