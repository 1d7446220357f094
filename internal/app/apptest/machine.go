package apptest

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/checkout"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/harnesstest"
	"berth/internal/worktree"
)

// AgentPath is a path in the place where the local driver keeps an Agent.
func (b *Berth) AgentPath(agentID string, below ...string) string {
	return filepath.Join(b.Installation.Dir, "agents", agentID, filepath.Join(below...))
}

// Trashed lists the directories that an Agent has in the trash.
func (b *Berth) Trashed(agentID string) []string {
	b.tb.Helper()
	found, err := filepath.Glob(filepath.Join(b.Installation.Dir, "trash", agentID+"*"))
	require.NoError(b.tb, err)
	return found
}

// AssertVacated asks the machine, not Berth, whether an Agent has left its
// processes, its place and the given ports.
func (b *Berth) AssertVacated(agentID string, ports ...int) {
	b.tb.Helper()
	assert.Empty(b.tb, harnesstest.Processes(b.tb, agentID))
	assert.NoDirExists(b.tb, b.AgentPath(agentID))
	for _, port := range ports {
		conn, err := new(net.Dialer).DialContext(b.tb.Context(), "tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err == nil {
			conn.Close()
			b.tb.Errorf("port %d is still open", port)
		}
	}
}

// PartsOf asks the disk, git and the database, not Berth, which of "card",
// "directory", "record" and "branch" a worktree has.
func (b *Berth) PartsOf(w worktree.Worktree) (parts []string) {
	b.tb.Helper()
	if b.Count(`worktrees WHERE id = ?`, w.ID) > 0 {
		parts = append(parts, "card")
	}
	clone := b.InWorkspace(w.AgentID, checkout.Dir(w.RepositoryID))
	if _, err := os.Lstat(b.InWorkspace(w.AgentID, w.Directory)); err == nil {
		parts = append(parts, "directory")
	}
	if _, err := os.Lstat(filepath.Join(clone, ".git", "worktrees", w.ID)); err == nil {
		parts = append(parts, "record")
	}
	branches, err := gittest.Command(b.tb, clone, "for-each-ref", "refs/heads/"+w.Branch).CombinedOutput()
	require.NoError(b.tb, err, "%s", branches)
	if len(branches) > 0 {
		parts = append(parts, "branch")
	}
	return parts
}

// AssertDisarmed checks that a deleted Agent has no token and no grant.
func (b *Berth) AssertDisarmed(a agent.Agent) {
	b.tb.Helper()
	for _, table := range []string{"agent_tokens", "placeholders", "launches"} {
		assert.Zero(b.tb, b.Count(table+` WHERE agent_id = ?`, a.ID), table)
	}
	assert.Zero(b.tb, b.Count(`access_bindings WHERE subject_id = ?`, a.ServicePrincipalID))
}

// ProcessesIn lists the processes whose working directory is or was a worktree's.
func (b *Berth) ProcessesIn(w worktree.Worktree) []string {
	b.tb.Helper()
	links, err := filepath.Glob("/proc/[0-9]*/cwd")
	require.NoError(b.tb, err)
	return slices.DeleteFunc(links, func(link string) bool {
		dir, _ := os.Readlink(link) // A process that has ended has none.
		return !strings.Contains(dir, w.Directory)
	})
}
