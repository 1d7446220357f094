package apptest

import (
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/manager"
	"berth/internal/manager/policy"
)

// SetManagerPermissions saves what an Agent may do with agent_manager.
func (b *Berth) SetManagerPermissions(agentID string, rules policy.Rules) {
	b.tb.Helper()
	_, err := b.Agents.Update(b.tb.Context(), b.Admin, b.Namespace, agentID, agent.Patch{ManagerPermissions: rules})
	require.NoError(b.tb, err)
}

// AwaitRequests waits until exactly n requests wait in the default Namespace,
// the last change being one of that Agent's.
func (b *Berth) AwaitRequests(agentID string, n int) (requests []manager.Request) {
	b.tb.Helper()
	b.Await(agentID, "the requests for approval", func() bool {
		var err error
		requests, err = b.Manager.Requests(b.tb.Context(), b.Admin, b.Namespace)
		require.NoError(b.tb, err)
		return len(requests) == n
	})
	return requests
}
