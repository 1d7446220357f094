package local_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute/local"
)

func TestWhatPurgeCopesWithIsNoObstacle(t *testing.T) {
	f := newFixture(t, local.Options{})
	f.place()
	writeFile(t, f.dir("home", "modules", "file"), "")
	require.NoError(t, os.Chmod(f.dir("home", "modules"), 0o500))
	require.NoError(t, os.Symlink("/proc", f.dir("home", "link")))

	obstacles, err := f.Obstacles(t.Context())

	require.NoError(t, err)
	assert.Empty(t, obstacles)
	require.NoError(t, f.Trash(t.Context(), f.id))
	require.NoError(t, f.Purge(t.Context(), f.id))
}
