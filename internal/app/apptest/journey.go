package apptest

import (
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/chat"
	"berth/internal/deletion"
	"berth/internal/harness/harnesstest"
)

// Say sends a message in a new conversation and waits for the turn to end.
func (b *Berth) Say(agentID, message string) chat.Turn {
	b.tb.Helper()
	turn, err := b.Chats.Send(b.tb.Context(), b.Admin, b.Namespace, agentID, chat.Input{Message: message})
	require.NoError(b.tb, err)
	turn, err = b.Chats.Follow(b.tb.Context(), b.Admin, b.Namespace, agentID, turn, func(chat.Turn) {})
	require.NoError(b.tb, err)
	return turn
}

// AwaitRunningOnce waits until an Agent runs, and checks that exactly one
// runtime does and that it answers.
func (b *Berth) AwaitRunningOnce(agentID string) agent.Agent {
	b.tb.Helper()
	a := b.AwaitStatus(agentID, agent.Running)
	turn := b.Say(agentID, "hello")
	require.Equal(b.tb, harnesstest.ReplyTo("hello"), turn.Reply, "%s; its processes: %v", turn.Failure, harnesstest.Processes(b.tb, agentID))
	require.Len(b.tb, harnesstest.Runtimes(b.tb, agentID), 1)
	return a
}

// StopAgent stops an Agent that has been deployed, and waits until it has.
func (b *Berth) StopAgent(agentID string) {
	b.tb.Helper()
	_, err := b.Deployments.Stop(b.tb.Context(), b.Admin, b.Namespace, agentID)
	require.NoError(b.tb, err)
	b.AwaitStatus(agentID, agent.Stopped)
}

// DeleteAgent deletes an Agent, whatever work it has, and waits for the outcome.
func (b *Berth) DeleteAgent(agentID string) deletion.Deletion {
	b.tb.Helper()
	_, err := b.Deletions.Confirm(b.tb.Context(), b.Admin, b.Namespace, agentID, deletion.Consent{Force: true})
	require.NoError(b.tb, err)
	return b.AwaitDeletion(agentID)
}
