package slack_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/slack"
	"berth/internal/slack/slacktest"
)

func skipWait(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("waits for seconds, as a search does")
	}
	t.Parallel()
}

func TestEachFailureHasItsOwnMessageAndIsNotRemembered(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	refusal := func(q slack.Query, code fault.Code) string {
		_, err := f.settled(q)
		message := faulttest.Require(t, err, code)
		assert.NotContains(t, fmt.Sprintf("%+v", err)+f.Logs.String(), "xoxb-")
		return message
	}

	f.workspace.WithoutScopes("users:read", "groups:read")
	assert.Contains(t, refusal(slack.Query{Kind: people}, fault.InvalidRequest), "users:read")
	assert.Contains(t, refusal(slack.Query{Kind: channels}, fault.InvalidRequest), "groups:read")

	f.workspace.WithoutScopes()
	f.workspace.WantTeam(0)
	assert.Contains(t, refusal(slack.Query{Kind: people}, fault.InvalidRequest), "one workspace")

	f.workspace.Outage(0, 1)
	assert.Contains(t, refusal(slack.Query{Kind: people}, fault.DependencyUnavailable), "not answering")

	f.workspace.SetPeople(1)
	assert.Len(t, f.find(people, ""), 1)

	f.workspace.RejectToken()
	assert.Contains(t, refusal(slack.Query{Kind: channels}, fault.InvalidRequest), "rejected the bot token")

	// What the old value loaded is not served for the new one.
	f.replaceToken("xoxb-another")
	assert.Contains(t, refusal(slack.Query{Kind: people}, fault.InvalidRequest), "rejected the bot token")
}

func TestALoadGoesOnWhereItWasInterrupted(t *testing.T) {
	skipWait(t)
	for name, interrupt := range map[string]func(*slacktest.Server){
		"rate limit":   func(s *slacktest.Server) { s.RateLimit(1, 2) },
		"brief outage": func(s *slacktest.Server) { s.Outage(1, 1) },
	} {
		f := newFixture(t)
		f.workspace.SetPeople(5)
		f.workspace.SetPageSize(2)
		interrupt(f.workspace)

		assert.Len(t, f.find(people, ""), 5, name)
		assert.Equal(t, 4, f.workspace.Calls(), "%s: three pages, one of them twice", name)
	}
}

func TestAnOutageThatLastsIsNotPassedOffAsTheWholeList(t *testing.T) {
	skipWait(t)
	f := newFixture(t)
	f.workspace.SetPeople(5)
	f.workspace.SetPageSize(2)
	f.workspace.Outage(1, 100)

	_, err := f.settled(slack.Query{Kind: people})

	faulttest.Require(t, err, fault.DependencyUnavailable)
}

func TestSearchesDuringARateLimitSayHowLongAndCallNoMore(t *testing.T) {
	skipWait(t)
	f := newFixture(t)
	f.workspace.RateLimit(0, 600)

	for range 2 {
		_, err := f.settled(slack.Query{Kind: people})
		assert.Regexp(t, `again in \d+m`, faulttest.Require(t, err, fault.RateLimited))
	}
	assert.Equal(t, 1, f.workspace.Calls())
}

func TestASlowLoadAnswersWithWhatItHasAndGoesOn(t *testing.T) {
	skipWait(t)
	f := newFixture(t)
	f.workspace.SetPeople(5)
	f.workspace.SetPageSize(3)
	release := f.workspace.Hold(1)

	var early slack.Result
	for len(early.Candidates) == 0 {
		var err error
		early, err = f.lookup(slack.Query{Kind: people})
		require.NoError(t, err)
	}
	assert.True(t, early.Loading)
	assert.Len(t, early.Candidates, 2)

	release()
	assert.Len(t, f.find(people, ""), 5)
	assert.Equal(t, 2, f.workspace.Calls())
}
