package backup_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/backup"
	"berth/internal/db"
	"berth/internal/installation"
	"berth/internal/seal"
)

// unpacked is a backup's tar archive, as any decompressor gives it.
func unpacked(t *testing.T, file string) []byte {
	t.Helper()
	decoder, err := zstd.NewReader(strings.NewReader(read(t, file)))
	require.NoError(t, err)
	defer decoder.Close()
	plain, err := io.ReadAll(decoder)
	require.NoError(t, err)
	return plain
}

func signed(t *testing.T, sealer *seal.Sealer, plain []byte) []byte {
	t.Helper()
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	content, signer := encoder.EncodeAll(plain, nil), backup.NewSigner(sealer)
	signer.Write(content)
	return append(content, backup.Trailer(signer)...)
}

// extended is a tar archive with further entries.
func extended(t *testing.T, plain []byte, entries ...tar.Header) []byte {
	t.Helper()
	const endMarker = 1024
	longer := bytes.NewBuffer(slices.Clone(plain[:len(plain)-endMarker]))
	writer := tar.NewWriter(longer)
	for _, entry := range entries {
		require.NoError(t, writer.WriteHeader(&entry))
	}
	require.NoError(t, writer.Close())
	return longer.Bytes()
}

func TestARestoreIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	site := serve(t, "")
	b, sealer := take(t, site.Installation.Dir), site.Installation.Sealer
	whole, plain := []byte(read(t, b.file)), unpacked(t, b.file)
	refused := func(content []byte, key backup.MasterKey, why string) {
		t.Helper()
		parent := t.TempDir()
		require.NoError(t, os.WriteFile(b.file, content, 0o600))
		_, err := backup.Restore(t.Context(), b.file, filepath.Join(parent, "data"), key, b.warn)
		require.ErrorContains(t, err, why)
		written, err := os.ReadDir(parent)
		require.NoError(t, err)
		assert.Empty(t, written)
	}

	for _, length := range []int{0, 3, len(whole) / 2, len(whole) - 40, len(whole) - 1} {
		refused(whole[:length], b.key, "cut short")
	}
	for at := len(whole) - 1; at >= 0; at -= 1 + len(whole)/40 {
		altered := slices.Clone(whole)
		altered[at] ^= 1
		refused(altered, b.key, "Nothing was written")
	}
	refused(append(slices.Clone(whole), 0), b.key, "altered")
	stranger, err := seal.New(seal.Key{})
	require.NoError(t, err)
	refused(signed(t, stranger, plain), b.key, "altered")

	refused(whole, backup.MasterKey{Text: strings.Repeat("ab", 32), Source: "other.key"}, "the master key in other.key does not open this backup")
	refused(whole, backup.MasterKey{Text: "hunter2", Source: "other.key"}, "other.key: a master key must be")

	for now, later := range map[string]string{`"layout": 1`: `"layout": 2`, fmt.Sprint(`"dataFormat": `, db.Format()): `"dataFormat": 99`} {
		refused(signed(t, sealer, bytes.Replace(plain, []byte(now), []byte(later), 1)), b.key, "newer format")
	}

	place := tar.Header{Typeflag: tar.TypeDir, Name: "agents/a/", Mode: 0o700}
	for _, entries := range [][]tar.Header{
		{{Name: "../escaped"}},
		{{Name: filepath.Join(t.TempDir(), "escaped")}},
		{{Name: installation.KeyFile}},
		{{Typeflag: tar.TypeDir, Name: "agents/../"}},
		{place, {Name: "agents/a/../../../escaped"}},
		{place, {Typeflag: tar.TypeSymlink, Name: "agents/a/link", Linkname: t.TempDir()}, {Name: "agents/a/link/escaped"}},
		{place, {Typeflag: tar.TypeLink, Name: "agents/a/twin", Linkname: installation.DatabaseFile}},
		{place, {Typeflag: tar.TypeFifo, Name: "agents/a/pipe"}},
	} {
		refused(signed(t, sealer, extended(t, plain, entries...)), b.key, "has no place in a data directory")
	}

	// Each was refused for what was changed in it, and not for how it was made.
	require.NoError(t, os.WriteFile(b.file, signed(t, sealer, extended(t, plain, place, tar.Header{Name: "agents/a/file"})), 0o600))
	dir := b.restore(t)
	_, err = backup.Restore(t.Context(), b.file, dir, b.key, b.warn)
	require.ErrorContains(t, err, "is not empty")
}

func TestADatabaseOfALaterVersionIsNeitherOpenedNorBackedUp(t *testing.T) {
	t.Parallel()
	site := serve(t, "")
	site.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (?, true)`, db.Format()+1)
	site.Shutdown()
	dir := site.Installation.Dir
	before := read(t, dir, installation.DatabaseFile)
	why := fmt.Sprintf("the data is in format %d, and this Berth knows formats up to %d", db.Format()+1, db.Format())

	_, err := installation.Open(t.Context(), dir, "")
	require.ErrorContains(t, err, why)
	_, err = backup.Create(t.Context(), dir, "", filepath.Join(t.TempDir(), "file"), onDisk, nil)
	require.ErrorContains(t, err, why)
	changed := before != read(t, dir, installation.DatabaseFile)
	assert.False(t, changed)
}
