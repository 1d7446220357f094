package local_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
)

func seeded(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t, local.Options{})
	f.place()
	require.NoError(t, f.SeedWorkspace(t.Context(), f.id, map[string]string{"SOUL.md": "calm"}))
	return f
}

func TestAWriteLeavesAReaderOfTheOldFileUndisturbed(t *testing.T) {
	f := seeded(t)
	reader, err := os.Open(f.dir("workspace", "SOUL.md"))
	require.NoError(t, err)
	defer reader.Close()

	require.NoError(t, f.WriteFile(t.Context(), f.id, "SOUL.md", []byte("brisk")))
	require.NoError(t, f.WriteFile(t.Context(), f.id, "USER.md", nil))

	old, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, "calm", string(old))
	assert.Equal(t, "brisk", readFile(t, f.dir("workspace", "SOUL.md")))
	assert.Empty(t, readFile(t, f.dir("workspace", "USER.md")))
}

func TestOnlyPlainFilesAreReadOrReplaced(t *testing.T) {
	outside := writeFile(t, filepath.Join(tempDir(t), "USER.md"), "private")
	for name, plant := range map[string]func(path string) error{
		"a link out":    func(path string) error { return os.Symlink(outside, path) },
		"a link within": func(path string) error { return os.Symlink("SOUL.md", path) },
		"a FIFO":        func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"a directory":   func(path string) error { return os.Mkdir(path, 0o700) },
		"a linked workspace": func(path string) error {
			require.NoError(t, os.RemoveAll(filepath.Dir(path)))
			return os.Symlink(filepath.Dir(outside), filepath.Dir(path))
		},
	} {
		f := seeded(t)
		require.NoError(t, plant(f.dir("workspace", "USER.md")))

		_, err := f.ReadFile(t.Context(), f.id, "USER.md", 100)
		require.ErrorIs(t, err, compute.ErrNotPlainFile, name)
		require.ErrorIs(t, f.WriteFile(t.Context(), f.id, "USER.md", nil), compute.ErrNotPlainFile, name)
	}
	assert.Equal(t, "private", readFile(t, outside))
}
