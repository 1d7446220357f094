package openclawtest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/harness"
)

// SlackChannels is the "channels" of a Configuration that uses Slack.
const SlackChannels = `{"slack":{"enabled":true,"mode":"socket",
	"botToken":{"source":"env","provider":"default","id":"SLACK_BOT_TOKEN"},
	"appToken":{"source":"env","provider":"default","id":"SLACK_APP_TOKEN"},
	"dmPolicy":"allowlist","allowFrom":["U0123ABCD"],
	"groupPolicy":"allowlist","channels":{"C0123ABCD":{"requireMention":true}}}}`

const (
	slackBotToken = "xoxb-1-of-the-bot"
	slackAppToken = "xapp-1-A0123ABCD-of-the-app"
)

// InstallSlack is [Install] for tests that launch an Agent with Slack.
func InstallSlack(ctx context.Context) error {
	runtime, err := shared()
	if err != nil {
		return err
	}
	return runtime.InstallSlack(ctx, nil)
}

// SlackOutage stands in for a Slack that hangs up on every call.
type SlackOutage struct {
	// bot and app get the first token that asks who the bot is, and for a socket.
	bot, app chan string
}

// NewSlackOutage binds Slack's tokens in spec, and sends its calls to the outage.
func NewSlackOutage(tb testing.TB, spec *harness.Spec) *SlackOutage {
	tb.Helper()
	outage := &SlackOutage{bot: make(chan string, 1), app: make(chan string, 1)}
	byPath := map[string]chan string{"/api/auth.test": outage.bot, "/api/apps.connections.open": outage.app}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case byPath[r.URL.Path] <- strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "):
		default:
		}
		panic(http.ErrAbortHandler)
	}))
	tb.Cleanup(server.Close)
	spec.Env = map[string]string{"SLACK_BOT_TOKEN": slackBotToken, "SLACK_APP_TOKEN": slackAppToken, "SLACK_API_URL": server.URL + "/api/"}
	return outage
}

// AssertCalledWithBothTokens waits until the runtime has tried each.
func (o *SlackOutage) AssertCalledWithBothTokens(tb testing.TB) {
	tb.Helper()
	assert.Equal(tb, slackBotToken, <-o.bot)
	assert.Equal(tb, slackAppToken, <-o.app)
}
