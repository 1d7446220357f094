package seal_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/seal"
)

func newSealer(t *testing.T, key seal.Key) *seal.Sealer {
	t.Helper()
	sealer, err := seal.New(key)
	require.NoError(t, err)
	return sealer
}

func TestAValueOpensOnlyUnchangedAndWithItsKeyAndID(t *testing.T) {
	t.Parallel()
	sealer, plain := newSealer(t, seal.Key{1}), []byte("sk-demo-41")
	sealed := sealer.Seal("sec_1", plain)
	assert.NotContains(t, string(sealed), string(plain))
	assert.NotEqual(t, sealed, sealer.Seal("sec_1", plain))

	opened, err := sealer.Open("sec_1", sealed)
	require.NoError(t, err)
	assert.Equal(t, plain, opened)

	_, err = sealer.Open("sec_2", sealed)
	require.Error(t, err)
	_, err = newSealer(t, seal.Key{2}).Open("sec_1", sealed)
	require.Error(t, err)
	_, err = sealer.Open("sec_1", sealed[:3])
	require.Error(t, err)
}

func TestADigestDependsOnTheKeyAndOnWhereEachPartEnds(t *testing.T) {
	t.Parallel()
	digest := newSealer(t, seal.Key{1}).Digest("ab", "c")

	assert.Equal(t, digest, newSealer(t, seal.Key{1}).Digest("ab", "c"))
	assert.NotEqual(t, digest, newSealer(t, seal.Key{1}).Digest("a", "bc"))
	assert.NotEqual(t, digest, newSealer(t, seal.Key{2}).Digest("ab", "c"))
}

func TestAKeyFileIsNeverReplaced(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "master.key")
	created, err := seal.CreateKey(path)
	require.NoError(t, err)

	_, err = seal.CreateKey(path)

	require.ErrorIs(t, err, fs.ErrExist)
	read, err := seal.ReadKey(path)
	require.NoError(t, err)
	assert.Equal(t, created, read)
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}
