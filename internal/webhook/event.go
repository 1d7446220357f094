package webhook

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"berth/internal/attention"
	"berth/internal/naming"
)

// TestType is the type of the event that [Service.Test] sends.
const TestType = "webhook.test"

// Slack refuses a block of over 3,000 characters, and escaping can make one into five.
const (
	maxSlackText = 590
	ellipsis     = "…"
)

// Event is the body of a delivery in the format [JSON].
type Event struct {
	Type      string    `json:"type" doc:"An entry's kind, or webhook.test."`
	Timestamp time.Time `json:"timestamp" doc:"When Berth noticed it."`
	Data      EventData `json:"data"`
}

// EventData is an entry of Needs attention, with its Namespace's name.
type EventData struct {
	ID            string `json:"id,omitempty"`
	NamespaceID   string `json:"namespaceId"`
	NamespaceName string `json:"namespaceName"`
	AgentID       string `json:"agentId,omitempty"`
	AgentName     string `json:"agentName,omitempty"`
	WorktreeID    string `json:"worktreeId,omitempty"`
	Title         string `json:"title"`
	Detail        string `json:"detail"`
	URL           string `json:"url,omitempty"`
}

func eventOf(e attention.Entry, namespaceName string) Event {
	return Event{string(e.Kind), time.Now().UTC(), EventData{
		e.ID, e.NamespaceID, namespaceName, e.AgentID, e.AgentName, e.WorktreeID, e.Title, e.Detail, e.URL,
	}}
}

func testEvent(namespaceID, namespaceName string) Event {
	return Event{TestType, time.Now().UTC(), EventData{
		NamespaceID: namespaceID, NamespaceName: namespaceName,
		Title: "A test from Berth", Detail: "What needs attention in this Namespace will arrive here",
	}}
}

func (e Event) encode(format Format) ([]byte, error) {
	if format == Slack {
		return json.Marshal(e.forSlack())
	}
	return json.Marshal(e)
}

type slackMessage struct {
	// Text is for notifications, and for services that take this format but not its blocks.
	Text     string        `json:"text"`
	Markdown bool          `json:"mrkdwn"`
	Blocks   []slack.Block `json:"blocks"`
}

// forSlack puts people's words only where Slack reads no markup, so that a name
// cannot mention a channel or pass for a link.
func (e Event) forSlack() slackMessage {
	plain := func(text string) *slack.TextBlockObject {
		return slack.NewTextBlockObject(slack.PlainTextType, slackText(text), false, false)
	}
	footer := []slack.MixedElement{plain("Namespace: " + e.Data.NamespaceName)}
	if e.Data.URL != "" {
		link := "<" + slackutilsx.EscapeMessage(e.Data.URL) + "|Open in Berth>"
		footer = append(footer, slack.NewTextBlockObject(slack.MarkdownType, link, false, true))
	}
	return slackMessage{Text: slackText(e.Data.Title), Blocks: []slack.Block{
		slack.NewSectionBlock(plain(e.Data.Title), nil, nil),
		// An empty block is refused too.
		slack.NewSectionBlock(plain(cmp.Or(e.Data.Detail, ellipsis)), nil, nil),
		slack.NewContextBlock("", footer...),
	}}
}

func slackText(text string) string {
	if short := naming.Shorten(text, maxSlackText); short != text {
		text = short + ellipsis
	}
	return slackutilsx.EscapeMessage(text)
}
