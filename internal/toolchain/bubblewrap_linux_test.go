package toolchain

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBubblewrapOnThePathIsPreferred(t *testing.T) {
	m := newMachine(t)
	m.addMicromamba(t, "bwrap")
	program := script(t, realTempDir(t), "bwrap", "")
	require.NoError(t, os.Symlink(program, filepath.Join(m.bin, "bwrap")))

	path, err := m.cache.Bubblewrap(t.Context(), nil)

	require.NoError(t, err)
	assert.Equal(t, program, path)
}

func TestBubblewrapComesFromCondaForgeOnce(t *testing.T) {
	m := newMachine(t)
	m.addMicromamba(t, "bwrap")

	path, err := m.cache.Bubblewrap(t.Context(), nil)
	require.NoError(t, err)
	assert.Contains(t, contentOf(t, path), "--override-channels --channel conda-forge bubblewrap")

	require.NoError(t, os.Remove(filepath.Join(m.bin, "micromamba")))
	again, err := m.cache.Bubblewrap(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, path, again)
}

func TestBubblewrapThatCannotBeHadIsNamedAsAPackage(t *testing.T) {
	m := newMachine(t)

	_, err := m.cache.Bubblewrap(t.Context(), nil)
	assertUnavailable(t, err, `package "bubblewrap"`)

	script(t, m.bin, "micromamba", "echo no route to host >&2; exit 1")
	_, err = m.cache.Bubblewrap(t.Context(), nil)
	assertUnavailable(t, err, `package "bubblewrap"`)
	assert.ErrorContains(t, err, "no route to host")
}
