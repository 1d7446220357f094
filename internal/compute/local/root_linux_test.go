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
	"berth/internal/fault"
)

const nobody = 65534

func TestPurgeStopsAtAnotherMount(t *testing.T) {
	f, ctx := newFixture(t, local.Options{}), t.Context()
	f.place()
	require.NoError(t, f.Trash(ctx, f.id))
	outside := tempDir(t)
	kept := writeFile(t, filepath.Join(outside, "kept"), "precious")
	require.NoError(t, syscall.Mount(outside, filepath.Join(f.trashed()[0], "home"), "", syscall.MS_BIND, ""))

	err := f.Purge(ctx, f.id)

	mountPoint := filepath.Join(f.trashed()[0], "home")
	require.NoError(t, syscall.Unmount(mountPoint, 0))
	assert.Contains(t, fault.From(err).Message, "sudo umount '"+mountPoint+"'")
	assert.FileExists(t, kept)
	require.NoError(t, f.Purge(ctx, f.id))
	assert.Empty(t, f.trashed())
}

func TestPurgeNamesWhatAnotherUserOwns(t *testing.T) {
	f, ctx := newFixture(t, local.Options{}), t.Context()
	f.place()
	require.NoError(t, f.Trash(ctx, f.id))
	giveToNobody := func() {
		require.NoError(t, filepath.WalkDir(filepath.Dir(f.dataDir), func(path string, _ fs.DirEntry, _ error) error {
			return os.Lchown(path, nobody, nobody)
		}))
	}
	purgeAsNobody := func() error {
		require.NoError(t, syscall.Seteuid(nobody))
		defer func() { require.NoError(t, syscall.Seteuid(0)) }()
		return f.Purge(ctx, f.id)
	}
	giveToNobody()
	writeFile(t, filepath.Join(f.trashed()[0], "home", "it's root's", "file"), "")

	message := fault.From(purgeAsNobody()).Message

	trashed := f.trashed()[0]
	assert.Contains(t, message, trashed+"/home/it's root's belongs to root")
	assert.Contains(t, message, `sudo chown -hR nobody '`+trashed+`/home/it'\''s root'\''s'`)
	assert.NoDirExists(t, filepath.Join(trashed, "state"), "the rest goes")

	giveToNobody()
	require.NoError(t, purgeAsNobody())
	assert.Empty(t, f.trashed())
}
