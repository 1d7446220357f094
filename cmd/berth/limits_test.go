package main_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheLimitFlagsReachTheNamespace(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("BERTH_MAX_RUNNING_AGENTS=3", "BERTH_AGENT_MEMORY=1.5 GiB", "BERTH_MAX_WORKTREES=4", "BERTH_MAX_SESSIONS=5")
	api := sh.serve().WithKey(sh.line("admin", "key"))

	limits := api.Get("/namespaces/" + api.Get("/namespaces").Text("data.0.id") + "/limits")

	for path, want := range map[string]string{
		"runningAgents.limit": "3", "memoryPerAgent.bytes": "1610612736", "worktreesPerAgent": "4", "sessionsPerAgent": "5",
	} {
		assert.Equal(t, want, limits.JSON("data."+path), path)
	}
}

func TestABadLimitIsNamedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("BERTH_LISTEN=127.0.0.1:0")

	for _, value := range []string{"512", "-1GiB", "plenty"} {
		assert.Contains(t, sh.failure("serve", "--agent-memory="+value), "such as 512MiB", value)
	}
	for _, flag := range []string{"--max-running-agents", "--max-worktrees", "--max-sessions"} {
		assert.Contains(t, sh.failure("serve", flag+"=0"), flag+" must be 1 or more")
	}
	assert.NoDirExists(t, sh.data(""))
}
