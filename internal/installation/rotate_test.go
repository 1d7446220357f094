package installation_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/db"
	"berth/internal/installation"
)

// withNotes makes a directory with a sealed column that the rotation has never heard of.
func withNotes(t *testing.T, masterKey string, statements ...string) (dir string) {
	t.Helper()
	in := opened(t, t.TempDir(), masterKey)
	require.NoError(t, in.DB.Exec(t.Context(), `CREATE TABLE notes (number INTEGER PRIMARY KEY, sealed_text BLOB)`))
	require.NoError(t, in.DB.Exec(t.Context(), `INSERT INTO notes VALUES (1, ?), (2, NULL)`, in.Sealer.Seal("1", []byte("a note"))))
	for _, statement := range statements {
		require.NoError(t, in.DB.Exec(t.Context(), statement))
	}
	require.NoError(t, in.Close())
	return in.Dir
}

func opened(t *testing.T, dir, masterKey string) *installation.Installation {
	t.Helper()
	in, err := installation.Open(t.Context(), dir, masterKey)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, in.Close()) })
	return in
}

// requireNote checks that masterKey, or else the key file, reads the note.
func requireNote(t *testing.T, dir, masterKey string) {
	t.Helper()
	in := opened(t, dir, masterKey)
	sealed, err := db.Get(t.Context(), in.DB, nil, db.Column[[]byte], `SELECT sealed_text FROM notes WHERE number = 1`)
	require.NoError(t, err)
	plain, err := in.Sealer.Open("1", sealed)
	require.NoError(t, err)
	require.Equal(t, "a note", string(plain))
	require.NoError(t, in.Close())
}

func TestARotationReplacesTheKeyFileAndFindsALaterTable(t *testing.T) {
	t.Parallel()
	dir := withNotes(t, "")
	oldKey := contents(t, dir)[installation.KeyFile]

	require.NoError(t, installation.RotateKeyFile(t.Context(), dir))

	assert.NoFileExists(t, filepath.Join(dir, installation.StagedKeyFile))
	info, err := os.Stat(filepath.Join(dir, installation.KeyFile))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	requireNote(t, dir, "")
	_, err = identify(t, dir, oldKey)
	assert.ErrorContains(t, err, "does not open")
}

func TestARotationThatFailsKeepsTheOldKey(t *testing.T) {
	t.Parallel()
	for reason, statement := range map[string]string{
		"unseal 3":       `INSERT INTO notes VALUES (3, x'00')`,
		"not one column": `CREATE TABLE pairs (a, b, sealed, PRIMARY KEY (a, b))`,
		"disk is full":   `CREATE TRIGGER fault BEFORE INSERT ON audit_events BEGIN SELECT RAISE(ABORT, 'disk is full'); END`,
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			dir := withNotes(t, "", statement)
			oldKey := contents(t, dir)[installation.KeyFile]

			require.ErrorContains(t, installation.RotateKeyFile(t.Context(), dir), reason)

			requireNote(t, dir, "")
			assert.Equal(t, oldKey, contents(t, dir)[installation.KeyFile])
			assert.NoFileExists(t, filepath.Join(dir, installation.StagedKeyFile))
		})
	}
}

func TestARotationRefusesWhatItCannotSafelyChange(t *testing.T) {
	t.Parallel()
	dir := withNotes(t, "")
	rotate := func(dir string) error { return installation.RotateKeyFile(t.Context(), dir) }

	mistyped := filepath.Join(dir, "mistyped")
	require.ErrorContains(t, rotate(mistyped), "no Installation")
	assert.NoDirExists(t, mistyped)

	stillStarting := opened(t, dir, "")
	require.ErrorContains(t, rotate(dir), "stop it first")
	require.NoError(t, stillStarting.Close())

	keyFile, elsewhere := filepath.Join(dir, installation.KeyFile), filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.Rename(keyFile, elsewhere))
	require.NoError(t, os.Symlink(elsewhere, keyFile))
	require.ErrorContains(t, rotate(dir), "is a link")
	requireNote(t, dir, "")
}

func TestAStagedKeyIsKeptWhileNoKeyOpensTheDatabase(t *testing.T) {
	t.Parallel()
	dir := withNotes(t, otherKey)
	for _, name := range []string{installation.KeyFile, installation.StagedKeyFile} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(thirdKey), 0o600))
	}
	before := contents(t, dir)

	_, err := identify(t, dir, "")

	require.ErrorContains(t, err, installation.StagedKeyFile)
	assert.Equal(t, before, contents(t, dir))
}

func TestARotationOfTheVariableNeedsTwoGoodKeysAndWritesNeitherDown(t *testing.T) {
	t.Parallel()
	dir := withNotes(t, otherKey)
	for reason, keys := range map[string][2]string{
		"is the same as":                   {otherKey, otherKey + "\n"},
		installation.NewKeyVariable + ": ": {otherKey, "hunter2"},
		"neither":                          {"ff" + otherKey[2:], thirdKey},
	} {
		_, err := installation.RotateKeyVariable(t.Context(), dir, keys[0], keys[1])
		require.ErrorContains(t, err, reason)
	}

	already, err := installation.RotateKeyVariable(t.Context(), dir, otherKey, thirdKey)

	require.NoError(t, err)
	assert.False(t, already)
	requireNote(t, dir, thirdKey)
	assert.NoFileExists(t, filepath.Join(dir, installation.KeyFile))
}
