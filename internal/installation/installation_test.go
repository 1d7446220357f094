package installation_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/installation"
)

var otherKey, thirdKey = strings.Repeat("ab", 32), strings.Repeat("cd", 32)

// identify opens dir, closes it again and returns the Installation's ID.
func identify(t *testing.T, dir, masterKey string) (string, error) {
	t.Helper()
	in, err := installation.Open(t.Context(), dir, masterKey)
	if err != nil {
		return "", err
	}
	return in.ID, in.Close()
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range slices.DeleteFunc(entries, os.DirEntry.IsDir) {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func TestCommandsStartedTogetherMakeOnePrivateInstallation(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	ids := make([]string, 3)
	var commands sync.WaitGroup
	for i := range ids {
		commands.Go(func() {
			var err error
			ids[i], err = identify(t, dir, "")
			assert.NoError(t, err)
		})
	}
	commands.Wait()

	assert.Equal(t, []string{ids[0], ids[0], ids[0]}, ids)
	for name, mode := range map[string]os.FileMode{".": 0o700, installation.KeyFile: 0o600, installation.DatabaseFile: 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), name)
	}
}

func TestAMissingOrWrongKeyIsNamedAndNothingIsOverwritten(t *testing.T) {
	t.Parallel()
	holding := func(text string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(text), 0o600) }
	}
	for name, spoil := range map[string]func(path string) error{"missing": os.Remove, "wrong": holding(otherKey), "empty": holding("")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			id, err := identify(t, dir, "")
			require.NoError(t, err)
			key, keyPath := contents(t, dir)[installation.KeyFile], filepath.Join(dir, installation.KeyFile)
			require.NoError(t, spoil(keyPath))
			before := contents(t, dir)

			_, err = identify(t, dir, "")

			require.ErrorContains(t, err, keyPath)
			assert.Equal(t, before, contents(t, dir))
			reopened, err := identify(t, dir, key)
			require.NoError(t, err)
			assert.Equal(t, id, reopened)
		})
	}
}

func TestAKeyFromTheEnvironmentIsNeverWrittenDown(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()

	_, err := identify(t, dir, otherKey)
	require.NoError(t, err)

	assert.NoFileExists(t, filepath.Join(dir, installation.KeyFile))
	_, err = identify(t, dir, thirdKey)
	assert.ErrorContains(t, err, installation.KeyVariable)
}

func TestOnlyOneServerAtATimeClaimsADirectory(t *testing.T) {
	t.Parallel()
	in, err := installation.Open(t.Context(), t.TempDir(), "")
	require.NoError(t, err)
	defer in.Close()
	release, err := in.Claim()
	require.NoError(t, err)

	_, err = in.Claim()
	require.ErrorContains(t, err, "already serving")

	require.NoError(t, release())
	release, err = in.Claim()
	require.NoError(t, err)
	assert.NoError(t, release())
}
