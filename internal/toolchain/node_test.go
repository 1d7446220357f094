package toolchain

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNodeOnThePathIsUsedOnlyIfSupported(t *testing.T) {
	for version, used := range map[string]bool{
		"v20.20.2": false, "v24.15.9": false, "v24.16.0": true, "v25.9.0": false,
		"v26.0.0": false, "v26.1.0": true, "v28.0.0": true, "nonsense": false,
	} {
		t.Run(version, func(t *testing.T) {
			m := newMachine(t)
			onPath := m.addNode(t, version, "")
			m.addMicromamba(t, "node")

			node, err := m.cache.Node(t.Context(), nil)

			require.NoError(t, err)
			if used {
				assert.Equal(t, onPath, node)
			} else {
				assert.Contains(t, contentOf(t, node.Path), "--override-channels --channel conda-forge nodejs>=26.1")
			}
		})
	}
}

func TestNodeWithoutNpmWillNotDo(t *testing.T) {
	m := newMachine(t)
	require.NoError(t, os.Remove(m.addNode(t, "v26.1.0", "").npm()))

	_, found := m.cache.FindNode()

	assert.False(t, found)
}

func TestASandboxIsNotShownTheDirectoryAboveNode(t *testing.T) {
	home := realTempDir(t)
	node := Node{Path: script(t, filepath.Join(home, "bin"), "node", "")}
	require.NoError(t, os.Mkdir(filepath.Join(home, "lib"), 0o755))

	assert.Equal(t, []string{filepath.Join(home, "bin"), filepath.Join(home, "lib")}, node.Dirs())
}
