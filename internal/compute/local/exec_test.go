package local_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/harness/harnesstest"
)

func (f *fixture) seed() {
	f.t.Helper()
	f.place()
	require.NoError(f.t, f.SeedWorkspace(f.t.Context(), f.id, map[string]string{"NOTES": "Seeded\n"}))
}

func TestACommandIsConfinedLikeItsAgent(t *testing.T) {
	f := newFixture(t, local.Options{})
	neighbour := f.neighbour()
	f.seed()
	neighbour.seed()
	require.NoError(t, os.WriteFile(filepath.Join(f.dataDir, "master.key"), nil, 0o600))
	for path, isReadable := range map[string]bool{
		f.dir("workspace", "NOTES"): true, f.dir("owner.json"): false,
		filepath.Join(f.dataDir, "master.key"): false, neighbour.dir("workspace", "NOTES"): false,
	} {
		status, err := f.Exec(t.Context(), f.id, compute.Command{Args: []string{"cat", path}})
		require.NoError(t, err)
		assert.Equal(t, isReadable, status == 0, path)
	}
}

func TestACommandThatBeginsDuringAStopIsNotEndedByIt(t *testing.T) {
	f := newFixture(t, local.Options{StopGrace: time.Second})
	f.seed()
	f.startReady(harnesstest.Behavior{IgnoreSIGTERM: true})
	input, stopped := io.Pipe()
	go func() { stopped.CloseWithError(f.Stop(t.Context(), f.id)) }()
	f.awaitLine(harnesstest.StoppingLine)

	status, err := f.Exec(t.Context(), f.id, compute.Command{Args: []string{"cat"}, Stdin: input})

	require.NoError(t, err)
	assert.Zero(t, status)
}
