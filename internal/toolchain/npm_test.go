package toolchain

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var notes = Package{Name: "@acme/notes", Version: "1.2.3", Title: "Notes"}

func TestAPackageIsInstalledExactlyAndWithoutItsScripts(t *testing.T) {
	m := newMachine(t)
	node := m.addNode(t, "v26.1.0", `echo "$*" > arguments; command -v node > node`)

	dir, err := m.cache.Package(t.Context(), notes, nil)

	require.NoError(t, err)
	assert.Regexp(t, `--ignore-scripts .* @acme/notes@1\.2\.3\n$`, contentOf(t, dir, "arguments"))
	assert.Equal(t, node.Path+"\n", contentOf(t, dir, "node"))
	found, _ := m.cache.FindPackage(notes)
	assert.Equal(t, dir, found)
}

func TestAPackageIsNotInstalledUntilItIsFinished(t *testing.T) {
	m := newMachine(t)
	m.addNode(t, "v26.1.0", "")
	unfinishable := notes
	unfinishable.Finish = func(context.Context, Node, string) error { return unavailable(nil, "Notes does not run") }

	_, err := m.cache.Package(t.Context(), unfinishable, nil)

	assertUnavailable(t, err, "Notes does not run")
	_, found := m.cache.FindPackage(notes)
	assert.False(t, found)
}

func TestNpmsOwnWordsAreKeptForTheLog(t *testing.T) {
	m := newMachine(t)
	m.addNode(t, "v26.1.0", "echo npm error code E404 >&2; exit 1")

	_, err := m.cache.Package(t.Context(), notes, nil)

	assertUnavailable(t, err, "Notes 1.2.3 could not be fetched with npm")
	assert.ErrorContains(t, err, "E404")
}
