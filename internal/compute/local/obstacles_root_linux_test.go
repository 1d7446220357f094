//go:build full

package local_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute/local"
)

func TestObstaclesAreAnotherUsersDirectoriesAndMounts(t *testing.T) {
	f := newFixture(t, local.Options{})
	f.place()
	require.NoError(t, filepath.WalkDir(filepath.Dir(f.dataDir), func(path string, _ fs.DirEntry, _ error) error {
		return os.Lchown(path, nobody, nobody)
	}))
	writeFile(t, f.dir("home", "root's file, which its directory's owner can remove"), "")
	writeFile(t, f.dir("home", "built", "deep", "file"), "")
	require.NoError(t, syscall.Mount(tempDir(t), f.dir("state"), "", syscall.MS_BIND, ""))
	defer func() { require.NoError(t, syscall.Unmount(f.dir("state"), 0)) }()

	require.NoError(t, syscall.Seteuid(nobody))
	obstacles, err := f.Obstacles(t.Context())
	require.NoError(t, syscall.Seteuid(0))

	require.NoError(t, err)
	require.Len(t, obstacles, 2)
	require.ErrorContains(t, obstacles[0], "sudo chown -hR nobody '"+f.dir("home", "built")+"'")
	assert.ErrorContains(t, obstacles[1], "sudo umount '"+f.dir("state")+"'")
}
