//go:build full

package worktree_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/fault/faulttest"
)

func TestAnotherUsersFolderIsNamedAndTheRetryFinishes(t *testing.T) {
	const nobody = 65534
	f := newFixture(t)
	w := f.create("Built in a container")
	f.in(w, `mkdir -m 755 build; touch build/app`)
	folder := f.InWorkspace(f.agent.ID, w.Directory+"/build")
	require.NoError(t, os.Chown(folder, nobody, nobody))

	message := faulttest.Require(t, f.Worktrees.Remove(t.Context(), w), fault.ResourceConflict)
	assert.Contains(t, message, w.Directory+"/build/app")
	assert.Len(t, f.remains(w), 3)
	assert.False(t, f.workIn(w).Unreadable)

	require.NoError(t, os.Chown(folder, os.Getuid(), os.Getgid()))
	f.remove(w)
	f.assertNothingLeft()
}
