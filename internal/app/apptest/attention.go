package apptest

import (
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/harness/harnesstest"
	"berth/internal/usage"
)

const quickSurvey = 10 * time.Millisecond

// SurveyQuickly is an [Options.Adjust] for a test that waits for webhooks or the sidebar's count.
func SurveyQuickly(parts *app.Parts) { parts.SurveyInterval = quickSurvey }

// Poll waits for something of which Berth gives no signal.
func (b *Berth) Poll(what string, reached func() bool) {
	b.tb.Helper()
	for giveUp := time.Now().Add(patience); !reached(); time.Sleep(quickSurvey) {
		require.True(b.tb, time.Now().Before(giveUp), "gave up waiting for %s", what)
	}
}

// SpendBudget gives scope a budget of 1,000 tokens, and counts a call that used some.
func (b *Berth) SpendBudget(scope access.Resource, tokens int64) {
	b.tb.Helper()
	_, err := b.Usage.SetBudget(b.tb.Context(), b.Admin, scope, 1000)
	require.NoError(b.tb, err)
	require.NoError(b.tb, b.Usage.Record(b.tb.Context(), scope.NamespaceID, scope.ID, Model, usage.Tokens{Input: tokens}))
}

// Crash ends an Agent's runtime, and waits until another has taken its place or
// the driver has given up.
func (b *Berth) Crash(agentID string) (after agent.Agent) {
	b.tb.Helper()
	crashed := harnesstest.Runtimes(b.tb, agentID)[0].PID
	b.Say(agentID, harnesstest.Crash)
	b.Await(agentID, "what follows a crash", func() bool {
		runtimes := harnesstest.Runtimes(b.tb, agentID)
		replaced := len(runtimes) == 1 && runtimes[0].PID != crashed
		var err error
		after, err = b.Agents.Load(b.tb.Context(), agentID)
		require.NoError(b.tb, err)
		return after.Runtime.Status == agent.Failed || replaced && after.Runtime.Status == agent.Running
	})
	return after
}
