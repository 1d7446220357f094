package apptest

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/deployment"
)

// patience only turns a hang into a failure with a message; no test depends on it.
const patience = 2 * time.Minute

// Await calls reached after each change of an Agent until it returns true.
func (b *Berth) Await(agentID, what string, reached func() bool) {
	b.tb.Helper()
	changed, stop := b.Changes.Watch(agentID)
	defer stop()
	giveUp := time.After(patience)
	for !reached() {
		select {
		case <-changed:
		case <-giveUp:
			require.FailNow(b.tb, "gave up waiting for "+what)
		}
	}
}

// AwaitLog waits until Berth has logged text.
func (b *Berth) AwaitLog(text string) {
	b.tb.Helper()
	require.Eventually(b.tb, func() bool { return strings.Contains(b.Logs.String(), text) }, patience, 5*time.Millisecond, "Berth never logged %q", text)
}

// AwaitStatus waits until an Agent has the given status, and returns it.
func (b *Berth) AwaitStatus(agentID string, want agent.Status) (a agent.Agent) {
	b.tb.Helper()
	b.Await(agentID, "the status "+want.Label(), func() bool {
		var err error
		a, err = b.Agents.Load(b.tb.Context(), agentID)
		require.NoError(b.tb, err)
		return a.Runtime.Status == want
	})
	return a
}

// Deploy deploys an Agent of the default Namespace and waits for the outcome.
func (b *Berth) Deploy(agentID string) deployment.Version {
	b.tb.Helper()
	version, err := b.Deployments.Deploy(b.tb.Context(), b.Admin, b.Namespace, agentID)
	require.NoError(b.tb, err)
	return b.AwaitVersion(agentID, version.ID)
}

// AwaitVersion waits until a deploy has succeeded or failed.
func (b *Berth) AwaitVersion(agentID, versionID string) (version deployment.Version) {
	b.tb.Helper()
	b.Await(agentID, "the deploy to end", func() bool {
		var err error
		version, err = b.Deployments.Version(b.tb.Context(), b.Admin, b.Namespace, agentID, versionID)
		require.NoError(b.tb, err)
		return version.Finished()
	})
	return version
}

// AwaitDeletion waits until a deletion is verified or has failed.
func (b *Berth) AwaitDeletion(agentID string) (record deletion.Deletion) {
	b.tb.Helper()
	b.Await(agentID, "the deletion to end", func() bool {
		var err error
		record, err = b.Deletions.Status(b.tb.Context(), b.Admin, b.Namespace, agentID)
		require.NoError(b.tb, err)
		return record.State == deletion.Deleted || record.State == deletion.Failed
	})
	return record
}

// AwaitPurge waits until an Agent has left the trash, and returns the zero value,
// or until its purge is blocked.
func (b *Berth) AwaitPurge(agentID string) (left deletion.Trashed) {
	b.tb.Helper()
	b.Await(agentID, "the purge to end", func() bool {
		return b.Count(`trash WHERE agent_id = ? AND state <> ?`, agentID, deletion.PurgeBlocked) == 0
	})
	page, err := b.Deletions.Trash(b.tb.Context(), b.Admin, b.Namespace, db.Range{})
	require.NoError(b.tb, err)
	if at := slices.IndexFunc(page.Items, func(t deletion.Trashed) bool { return t.AgentID == agentID }); at >= 0 {
		return page.Items[at]
	}
	return left
}

// AwaitWorktreeDeletion waits until no deletion of a worktree is under way.
func (b *Berth) AwaitWorktreeDeletion(agentID, worktreeID string) (record deletion.WorktreeDeletion) {
	b.tb.Helper()
	b.Await(worktreeID, "the deletion to end", func() bool {
		var err error
		record, err = b.Deletions.WorktreeStatus(b.tb.Context(), b.Admin, b.Namespace, agentID, worktreeID)
		require.NoError(b.tb, err)
		return !record.UnderWay()
	})
	return record
}
