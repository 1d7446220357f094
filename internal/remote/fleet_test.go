package remote_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/harness/harnesstest"
	"berth/internal/remote"
)

func TestAFleetIsListedRedeployedAndStoppedByItsFilters(t *testing.T) {
	s := serve(t)
	s.RunningAgent("Billing")
	s.RunningAgent("Triage")
	s.Agent("Idle")
	s.Exec(`UPDATE agents SET deployed_with = 'Stand-in 1'`)
	assert.JSONEq(t, `["Triage","Billing"]`, s.json("agent", "list", "--status", "running", "--harness", "openclaw", "--sort=-created").Get("#.name").Raw)
	assert.Contains(t, s.fails(remote.ExitInvalid, "agent", "list", "--status", "busy"), "Status must be one of")
	assert.Contains(t, s.fails(remote.ExitInvalid, "fleet", "stop", "--sort=name", "-y"), "--all")
	s.fails(remote.ExitUnconfirmed, "fleet", "stop", "--all")

	s.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "bad config"})
	out, log := s.start(nil, "fleet", "redeploy", "--older-runtime", "-y").exits(remote.ExitWorkFailed)
	assert.Regexp(t, `Triage +Not tried +Halted because “Billing” failed`, out)
	assert.Contains(t, log, "1 failed, 1 not tried")

	assert.Regexp(t, `Triage +Redeployed`, s.run("fleet", "redeploy", "triage", "-y"))
	assert.JSONEq(t, `["Billing"]`, s.json("agent", "list", "--older-runtime").Get("#.name").Raw)
	id := s.json("fleet", "stop", "--all", "-y", "--no-wait").Get("id").String()
	assert.JSONEq(t, `["done","skipped","done"]`, s.json("fleet", "show", id).Get("items.#.outcome").Raw)
	assert.Equal(t, "succeeded", s.json("fleet", "halt", id).Get("status").String())
	assert.Contains(t, s.run("fleet", "batches"), "2 stopped, 1 skipped")
}

func TestOwnershipAndLimitsAreSetFromTheTerminal(t *testing.T) {
	s := serve(t)
	s.RunningAgent("Billing")
	s.Agent("Idle")
	s.Nobody("grace@example.com")

	s.run("fleet", "transfer", "Idle", "--to", "grace@example.com", "-y")
	assert.JSONEq(t, `["Idle"]`, s.json("agent", "list", "--owner", "grace@example.com").Get("#.name").Raw)

	assert.Contains(t, s.run("fleet", "limits", "--running", "1"), "1 of 1")
	assert.Contains(t, s.fails(remote.ExitConflict, "agent", "deploy", "Idle"), "limit on running Agents is 1")
	assert.Contains(t, s.run("fleet", "limits", "--reset"), "1 of 100")
}
