//go:build full

package deletion_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/deletion"
)

func TestADirectoryOfRootsBlocksUntilTheStatedFix(t *testing.T) {
	blockedByPermissions(t, func(s site, agentID string) string {
		withSudo(s.t, func() { require.NoError(s.t, os.Chown(s.AgentPath(agentID), 0, 0)) })
		return s.AgentPath(agentID)
	})
}

func TestFilesOfRootsBlockAPurgeUntilTheStatedFix(t *testing.T) {
	require.Zero(t, os.Getuid(), "make test-full runs as root")
	throughEachDoor(t, func(t *testing.T, open func(site) door) {
		s, a := serveUnprivileged(t)
		door, built := open(s), s.AgentPath(a.ID, "home", "root's build; output")
		withSudo(t, func() {
			require.NoError(t, os.Mkdir(built, 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(built, "binary"), nil, 0o644))
		})
		require.Equal(t, deletion.Deleted, s.DeleteAgent(a.ID).State)

		door.purge(a.ID)

		require.Equal(t, deletion.PurgeBlocked, s.AwaitPurge(a.ID).State)
		blocked, left := door.readPurge(), s.Trashed(a.ID)
		assert.Contains(t, blocked.Failure, left[0]+"/home/root's build; output belongs to root")
		assert.Equal(t, []string{"directory " + left[0]}, blocked.Remaining)

		applyFix(t, blocked.Failure)
		door.purge(a.ID)
		assert.Zero(t, s.AwaitPurge(a.ID))
		assert.Empty(t, s.Trashed(a.ID))
	})
}
