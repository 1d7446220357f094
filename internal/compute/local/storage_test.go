package local_test

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/harness/harnesstest"
)

func TestPlaceIsSafeToRepeat(t *testing.T) {
	f := newFixture(t, local.Options{BerthURL: "http://127.0.0.1:8080/"})
	first := f.place()
	kept := writeFile(t, filepath.Join(first.State, "memory"), "kept")

	assert.Equal(t, first, f.place())
	assert.Equal(t, "http://127.0.0.1:8080", first.BerthURL)
	assert.FileExists(t, kept)
	assert.Empty(t, f.trashed())
}

func TestAPortIsNotHandedOutTwice(t *testing.T) {
	f := newFixture(t, local.Options{})
	at := f.place()
	assert.NotEqual(t, at.Port, f.neighbour().place().Port)

	stranger, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+strconv.Itoa(at.Port))
	require.NoError(t, err)
	defer stranger.Close()
	assert.NotEqual(t, at.Port, f.place().Port)
}

func TestTheWorkspaceIsSeededOnceAndWhole(t *testing.T) {
	f := newFixture(t, local.Options{})
	at := f.place()

	require.Error(t, f.SeedWorkspace(t.Context(), f.id, map[string]string{"AGENTS.md": "half", "../escape": "x"}))
	assert.NoDirExists(t, at.Workspace)
	assert.Empty(t, f.trashed())

	require.NoError(t, f.SeedWorkspace(t.Context(), f.id, map[string]string{"AGENTS.md": "first"}))
	require.NoError(t, f.SeedWorkspace(t.Context(), f.id, map[string]string{"AGENTS.md": "second", "SOUL.md": "second"}))
	assert.Equal(t, "first", readFile(t, filepath.Join(at.Workspace, "AGENTS.md")))
	assert.NoFileExists(t, filepath.Join(at.Workspace, "SOUL.md"))
}

func TestStartLeavesNoSettingsOfAnEarlierProcess(t *testing.T) {
	f := newFixture(t, local.Options{CrashLimit: 1})
	for _, name := range []string{"old.json", "new.json"} {
		process := shell(`ls "$1"`, f.place().Settings)
		process.Files = map[string][]byte{name: nil}
		assert.Equal(t, []string{name}, f.runOnce(process))
	}
}

func TestForeignStorageIsPreserved(t *testing.T) {
	for name, occupy := range map[string]func(*testing.T, *fixture){
		"no record":        func(t *testing.T, f *fixture) { require.NoError(t, os.Mkdir(f.dir(), 0o700)) },
		"a garbled record": func(t *testing.T, f *fixture) { writeFile(t, f.dir("owner.json"), "{") },
		"another Agent's record": func(t *testing.T, f *fixture) {
			other := f.neighbour()
			other.place()
			require.NoError(t, os.Rename(other.dir(), f.dir()))
		},
		"a symlink": func(t *testing.T, f *fixture) {
			f.place()
			moved := filepath.Join(tempDir(t), "moved")
			require.NoError(t, os.Rename(f.dir(), moved))
			require.NoError(t, os.Symlink(moved, f.dir()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, ctx := newFixture(t, local.Options{}), t.Context()
			require.NoError(t, os.MkdirAll(filepath.Dir(f.dir()), 0o700))
			occupy(t, f)
			theirs := writeFile(t, f.dir("theirs"), "precious")
			before, err := filepath.Glob(f.dir("*"))
			require.NoError(t, err)

			_, placeErr := f.Place(ctx, f.id)
			_, inspectErr := f.Inspect(ctx, f.id)
			for _, err := range []error{placeErr, inspectErr, f.SeedWorkspace(ctx, f.id, nil), f.Start(ctx, f.id, shell("true")), f.Trash(ctx, f.id), f.Restore(ctx, f.id)} {
				require.ErrorIs(t, err, compute.ErrNotManaged)
			}
			require.NoError(t, f.Purge(ctx, f.id))

			after, err := filepath.Glob(f.dir("*"))
			require.NoError(t, err)
			assert.Equal(t, before, after)
			assert.Equal(t, "precious", readFile(t, theirs))
		})
	}
}

func TestInspectListsWhatAnAgentOccupiesUntilItIsGone(t *testing.T) {
	f, ctx := newFixture(t, local.Options{}), t.Context()
	f.startReady(harnesstest.Behavior{})
	writeFile(t, f.dir("workspace/own"), strings.Repeat("x", 10_000))
	require.NoError(t, os.Symlink(writeFile(t, filepath.Join(tempDir(t), "big"), strings.Repeat("x", 50_000)), f.dir("workspace/link")))

	running, err := f.Inspect(ctx, f.id)
	require.NoError(t, err)
	assert.Subset(t, running.Remains, []string{fmt.Sprintf("port %d", f.place().Port), "directory " + f.dir()})
	assert.Len(t, running.Remains, len(f.processes())+2)
	size, err := f.Measure(ctx, f.id)
	require.NoError(t, err)
	assert.InDelta(t, 10_000, size, 1000)

	require.NoError(t, f.Stop(ctx, f.id))
	require.NoError(t, f.Trash(ctx, f.id))
	gone, err := f.Inspect(ctx, f.id)
	require.NoError(t, err)
	assert.Zero(t, gone)
}

func TestADirectoryRemovedByHandCountsAsDone(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.startReady(harnesstest.Behavior{StubbornChild: true})
		f.awaitLine(harnesstest.StartedLine)
		require.NoError(t, os.RemoveAll(f.dir()))

		require.NoError(t, f.Stop(ctx, f.id))
		require.NoError(t, f.Trash(ctx, f.id))

		footprint, err := f.Inspect(ctx, f.id)
		require.NoError(t, err)
		assert.Zero(t, footprint)
		assert.Empty(t, f.processes())
	})
}

func TestARestartDoesNotBringBackARemovedDirectory(t *testing.T) {
	f := newFixture(t, local.Options{})
	f.startReady(harnesstest.Behavior{})
	f.awaitLine(harnesstest.StartedLine)
	require.NoError(t, os.RemoveAll(f.dir()))

	_, err := f.say(harnesstest.Crash)
	require.Error(t, err)

	f.await(compute.CrashLoop)
	assert.Equal(t, "could not be started again", f.Observe(f.id).LastExit)
	assert.NoDirExists(t, f.dir())
}

func TestPurgeRemovesEveryTrashingOfOneAgentAndNoOther(t *testing.T) {
	f, ctx := newFixture(t, local.Options{}), t.Context()
	neighbour := f.neighbour()
	neighbour.place()
	require.NoError(t, f.Trash(ctx, neighbour.id))
	neighbours := f.trashed()
	for range 2 {
		f.place()
		require.NoError(t, f.Trash(ctx, f.id))
		assert.NoDirExists(t, f.dir())
	}
	require.Len(t, f.trashed(), 3)
	f.place()

	require.NoError(t, f.Purge(ctx, f.id))

	assert.Equal(t, neighbours, f.trashed())
	assert.DirExists(t, f.dir())
}

func TestPurgeCopesWithWhatAnAgentLeaves(t *testing.T) {
	f, ctx := newFixture(t, local.Options{}), t.Context()
	home := f.place().Home
	outside := tempDir(t)
	kept := writeFile(t, filepath.Join(outside, "kept"), "precious")
	require.NoError(t, os.Chmod(outside, 0o500))
	defer os.Chmod(outside, 0o700) //nolint:errcheck // The clean-up of the directory reports it.

	require.NoError(t, os.Symlink(outside, filepath.Join(home, "to-directory")))
	require.NoError(t, os.Symlink(kept, filepath.Join(home, "to-file")))
	writeFile(t, filepath.Join(home, strings.Repeat("deep/", 200), "file"), "")
	writeFile(t, filepath.Join(home, "not \xff UTF-8", "file"), "")
	writeFile(t, filepath.Join(home, "read-only", "closed", "file"), "")
	require.NoError(t, os.Chmod(filepath.Join(home, "read-only", "closed"), 0))
	require.NoError(t, os.Chmod(filepath.Join(home, "read-only"), 0o500))

	require.NoError(t, f.Trash(ctx, f.id))
	require.NoError(t, f.Purge(ctx, f.id))

	assert.Empty(t, f.trashed())
	assert.Equal(t, "precious", readFile(t, kept))
	info, err := os.Stat(outside)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o500), info.Mode().Perm())
}

func TestRestoreBringsBackTheLastTrashingAndNothingHalfPurged(t *testing.T) {
	f, ctx := newFixture(t, local.Options{}), t.Context()
	require.ErrorIs(t, f.Restore(ctx, f.id), fs.ErrNotExist)
	for _, content := range []string{"earlier", "last"} {
		writeFile(t, filepath.Join(f.place().State, "memory"), content)
		require.NoError(t, f.Trash(ctx, f.id))
	}

	for range 2 {
		require.NoError(t, f.Restore(ctx, f.id))
		assert.Equal(t, "last", readFile(t, f.dir("state", "memory")))
	}

	require.NoError(t, f.Trash(ctx, f.id))
	interrupted, interrupt := context.WithCancel(ctx)
	interrupt()
	require.ErrorIs(t, f.Purge(interrupted, f.id), context.Canceled)
	left, err := f.InspectTrash(ctx, f.id)
	require.NoError(t, err)
	assert.Len(t, left.Remains, 2)
	require.ErrorIs(t, f.Restore(ctx, f.id), fs.ErrNotExist)
}

func TestMeasureGivesUpWithItsContext(t *testing.T) {
	f := newFixture(t, local.Options{})
	writeFile(t, filepath.Join(f.place().State, "memory"), strings.Repeat("x", 10_000))
	overdue, giveUp := context.WithCancel(t.Context())
	giveUp()

	size, err := f.Measure(overdue, f.id)

	require.ErrorIs(t, err, context.Canceled)
	assert.Zero(t, size)
}
