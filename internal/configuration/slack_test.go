package configuration_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/harness/openclaw/openclawtest"
)

func slackBlock(t *testing.T, members string) configuration.Document {
	t.Helper()
	return document(t, `{channels: {slack: {`+members+`}}}`)
}

func withSlack(t *testing.T, doc configuration.Document, want configuration.Slack) configuration.Document {
	t.Helper()
	doc, err := doc.WithSlack(want)
	require.NoError(t, err)
	return doc
}

func everySlack() (all []configuration.Slack) {
	for _, policy := range configuration.DMPolicies() {
		for bits := range 16 {
			s := configuration.Slack{Enabled: bits&1 > 0, RequireMention: bits&2 > 0, DirectMessages: policy}
			s.Channels, s.People = numberedIDs("C", bits&4/2), numberedIDs("U", bits&8/4)
			if policy != configuration.DMAllowlist || s.People != nil {
				all = append(all, s)
			}
		}
	}
	return all
}

func TestSlackReadsBackAsWrittenOverWhateverWasThere(t *testing.T) {
	all := everySlack()
	for i, want := range all {
		for _, start := range []string{configuration.Starter(), "{ /* a comment */ }"} {
			doc := withSlack(t, withSlack(t, document(t, start), all[(i*7+3)%len(all)]), want)

			got, err := doc.Slack()
			require.NoError(t, err, doc.Text())
			assert.Equal(t, want, got)
			assert.Equal(t, doc.Text(), withSlack(t, doc, want).Text())
			needed := map[bool][]string{true: {configuration.SlackBotToken, configuration.SlackAppToken}}
			assert.ElementsMatch(t, needed[want.Enabled], doc.Survey().Names())
		}
	}
}

func TestOpenClawsSchemaAdmitsEverySlack(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles OpenClaw's schema")
	}
	runtime := openclawtest.Installed(t)
	for _, want := range everySlack() {
		doc := withSlack(t, document(t, configuration.Starter()), want)
		require.NoError(t, runtime.Admit(t.Context(), doc.JSON()), doc.Text())
	}
	assert.Error(t, runtime.Admit(t.Context(), slackBlock(t, `dmPolicy: "some"`).JSON()), "the schema must know Slack")
}

func TestThePeopleAreListedWhereOpenClawLooksForThem(t *testing.T) {
	doc := withSlack(t, document(t, `{}`), configuration.Slack{
		Enabled: true, RequireMention: true, Channels: []string{"C0123"}, People: []string{"u0456"}, DirectMessages: configuration.DMOpen,
	})

	assert.JSONEq(t, `{"channels": {"slack": {"enabled": true, "mode": "socket",
		"botToken": {"source": "env", "provider": "default", "id": "SLACK_BOT_TOKEN"},
		"appToken": {"source": "env", "provider": "default", "id": "SLACK_APP_TOKEN"},
		"groupPolicy": "allowlist", "requireMention": true, "channels": {"C0123": {"enabled": true, "users": ["U0456"]}},
		"dmPolicy": "open", "allowFrom": ["*", "U0456"]}}}`, string(doc.JSON()))
}

func TestSlackChangesNothingElse(t *testing.T) {
	const before = `{n: 1.10, channels: {telegram: {}, slack: { // ours
  enabled: true, mode: 'socket', botToken: "${SLACK_BOT_TOKEN}", appToken: {source: "env", id: "SLACK_APP_TOKEN"},
  groupPolicy: 'allowlist', requireMention: true, joinIntro: false, dmPolicy: 'disabled',
  allowFrom: ['U0123' /* Ana */, "U0456"],
  channels: {C0123: {enabled: true, requireMention: true, systemPrompt: 'Be brief', users: ['U0123' /* Ana */, "U0456"]}},
}}}`
	doc := withSlack(t, document(t, before), configuration.Slack{Enabled: true, Channels: []string{"C0123"}, People: []string{"U0123", "U0789"}})

	for _, kept := range []string{`n: 1.10`, `// ours`, `"${SLACK_BOT_TOKEN}"`, `mode: 'socket'`, `'Be brief'`} {
		assert.Contains(t, doc.Text(), kept)
	}
	assert.Equal(t, 2, strings.Count(doc.Text(), "/* Ana */"))
	after := strings.NewReplacer("requireMention: true", "requireMention: false", "U0456", "U0789").Replace(before)
	assert.Equal(t, string(document(t, after).JSON()), string(doc.JSON()))
}

func TestLeavingSlackOffAddsNothing(t *testing.T) {
	doc := document(t, configuration.Starter())
	off, err := doc.Slack()
	require.NoError(t, err)

	assert.Equal(t, configuration.Slack{RequireMention: true, DirectMessages: configuration.DMDisabled}, off)
	assert.Equal(t, doc.Text(), withSlack(t, doc, off).Text())
}

func TestHandWrittenSlackIsReadWithOpenClawsDefaults(t *testing.T) {
	for members, want := range map[string]configuration.Slack{
		`channels: {C0123: {}}`: {Enabled: true, RequireMention: true, Channels: []string{"C0123"}, DirectMessages: configuration.DMDisabled},
		`allowFrom: ["U0123"]`:  {Enabled: true, RequireMention: true, People: []string{"U0123"}, DirectMessages: configuration.DMAllowlist},
		`enabled: false, channels: {C0123: {requireMention: false, users: ["*"]}}`: {
			Channels: []string{"C0123"}, DirectMessages: configuration.DMDisabled,
		},
	} {
		got, err := slackBlock(t, members).Slack()
		require.NoError(t, err, members)
		assert.Equal(t, want, got, members)
	}
}

func TestSlackThatTheControlsWouldMisstateIsDeclined(t *testing.T) {
	for members, place := range map[string]string{
		`accounts: {work: {}}`:                "accounts",
		`mode: "http"`:                        "mode",
		`enabled: "yes"`:                      "enabled",
		`botToken: "xoxb-1-abc"`:              "botToken",
		`appToken: "${OTHER}"`:                "appToken",
		`userToken: "${MINE}"`:                "userToken",
		`groupPolicy: "open"`:                 "groupPolicy",
		`dmPolicy: "pairing"`:                 "dmPolicy",
		`dm: {enabled: false}`:                "dm.enabled",
		`dmPolicy: "open"`:                    "allowFrom",
		`allowFrom: ["*"]`:                    "allowFrom",
		`allowFrom: ["@ana"]`:                 "allowFrom",
		`channels: []`:                        "channels",
		`channels: {general: {}}`:             "channels.general",
		`channels: {C0123: true}`:             "channels.C0123",
		`channels: {C0123: {enabled: false}}`: "channels.C0123.enabled",
		`channels: {C0123: {}, C0456: {requireMention: false}}`:              "channels.C0456.requireMention",
		`channels: {C0123: {users: ["U0123"]}, C0456: {}}`:                   "channels.C0456.users",
		`channels: {C0123: {}}, dmPolicy: "allowlist", allowFrom: ["U0123"]`: "allowFrom",
	} {
		doc, path := slackBlock(t, members), "channels.slack."+place
		_, readErr := doc.Slack()
		_, writeErr := doc.WithSlack(configuration.Slack{})

		message := faulttest.Require(t, readErr, fault.InvalidRequest, "/values/"+strings.ReplaceAll(path, ".", "/"))
		assert.Contains(t, message, path)
		assert.NotContains(t, message, "xoxb")
		assert.Equal(t, readErr, writeErr)
	}
}

func TestSlackThatCouldNotWorkIsRefusedAtItsField(t *testing.T) {
	for path, want := range map[string]configuration.Slack{
		"/people":         {DirectMessages: configuration.DMAllowlist},
		"/channels":       {Channels: []string{"*"}},
		"/directMessages": {DirectMessages: "pairing"},
	} {
		_, err := document(t, `{}`).WithSlack(want)
		faulttest.Require(t, err, fault.InvalidRequest, path)
	}
}

func TestTheLongestListsFitAConfiguration(t *testing.T) {
	doc := withSlack(t, document(t, `{}`), configuration.Slack{Channels: numberedIDs("C", 50), People: numberedIDs("U", 100)})

	assert.NoError(t, configuration.Check(doc.JSON(), nil))
}
