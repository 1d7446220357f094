package toolchain

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// entry is a program in an archive, or a link if it has a target.
type entry struct{ name, target string }

func archiveOf(t *testing.T, entries ...entry) []byte {
	t.Helper()
	const program = "#!/bin/sh\necho it runs\n"
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipper)
	for _, e := range entries {
		name := releaseName() + "/" + e.name
		if e.target != "" {
			require.NoError(t, writer.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: e.target}))
			continue
		}
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(program))}))
		_, err := writer.Write([]byte(program))
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	require.NoError(t, zipper.Close())
	return archive.Bytes()
}

func checksumOf(archive []byte) string {
	return fmt.Sprintf("%x  other.tar.gz\n%x  %s.tar.gz\n", sha256.Sum256(nil), sha256.Sum256(archive), releaseName())
}

func mirrorOf(t *testing.T, archive []byte, checksums string) string {
	t.Helper()
	dir := "dist/" + nodeRelease + "/"
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		dir + "SHASUMS256.txt":          {Data: []byte(checksums)},
		dir + releaseName() + ".tar.gz": {Data: archive},
	}))
	t.Cleanup(server.Close)
	return server.URL + "/dist/"
}

func TestWithoutMicromambaNodeComesFromItsOwnRelease(t *testing.T) {
	m := newMachine(t)
	archive := archiveOf(t, entry{name: "bin/node"}, entry{name: "lib/npm-cli.js"}, entry{"bin/npm", "../lib/npm-cli.js"})
	m.cache.NodeMirror = mirrorOf(t, archive, checksumOf(archive))
	var steps []string

	node, err := m.cache.Node(t.Context(), func(step string) { steps = append(steps, step) })

	require.NoError(t, err)
	assert.Equal(t, []string{"Installing Node.js"}, steps)
	for _, program := range []string{node.Path, node.npm()} {
		output, err := exec.CommandContext(t.Context(), program).Output()
		require.NoError(t, err)
		assert.Equal(t, "it runs\n", string(output))
	}
	found, _ := (&Cache{Dir: m.cache.Dir}).FindNode()
	assert.Equal(t, node, found)
}

func TestABadMirrorInstallsNothing(t *testing.T) {
	outside := t.TempDir()
	good := archiveOf(t, entry{name: "bin/node"})
	climbing := archiveOf(t, entry{name: "../../../../../../../../.." + outside + "/escaped"})
	linking := archiveOf(t, entry{"out", outside}, entry{name: "out/escaped"})

	for name, test := range map[string]struct{ mirror, words string }{
		"an altered archive":     {mirrorOf(t, good[1:], checksumOf(good)), "does not match its checksum"},
		"a page for a list":      {mirrorOf(t, good, "<html>"), "does not list"},
		"the wrong address":      {mirrorOf(t, good, checksumOf(good)) + "wrong", "could not be downloaded"},
		"a name that climbs out": {mirrorOf(t, climbing, checksumOf(climbing)), "could not be unpacked"},
		"a link that leads out":  {mirrorOf(t, linking, checksumOf(linking)), "could not be unpacked"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.cache.NodeMirror = test.mirror

			_, err := m.cache.Node(t.Context(), nil)

			assertUnavailable(t, err, test.words)
			_, found := m.cache.FindNode()
			assert.False(t, found)
			assert.NoFileExists(t, filepath.Join(outside, "escaped"))
		})
	}
}
