package local_test

import (
	"bufio"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
)

func (f *fixture) seed() {
	f.t.Helper()
	f.place()
	require.NoError(f.t, f.SeedWorkspace(f.t.Context(), f.id, map[string]string{"NOTES": "Seeded\n"}))
}

// stubborn detaches a child that ignores SIGTERM, and then says so.
const stubborn = `setsid sh -c 'trap "" TERM; echo began; exec sleep 1000' & `

// begin runs a script until it has printed a line. The channel then gives its end.
func (f *fixture) begin(ctx context.Context, group, script string) <-chan error {
	f.t.Helper()
	printed, output, err := os.Pipe()
	require.NoError(f.t, err)
	f.t.Cleanup(func() { printed.Close() })
	ended := make(chan error, 1)
	go func() {
		defer output.Close()
		_, err := f.Exec(ctx, f.id, compute.Command{Args: []string{"sh", "-c", script}, Group: group, Stdout: output})
		ended <- err
	}()
	_, err = bufio.NewReader(printed).ReadString('\n')
	require.NoError(f.t, err)
	return ended
}

// processCount is how many processes the Agent has.
func (f *fixture) processCount() (count int) {
	f.t.Helper()
	left, err := f.Inspect(f.t.Context(), f.id)
	require.NoError(f.t, err)
	for _, remains := range left.Remains {
		if strings.HasPrefix(remains, "process") {
			count++
		}
	}
	return count
}

func TestACommandRunsInTheWorkspaceOfAStoppedAgent(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		var output, complaints strings.Builder
		command := compute.Command{
			Args: []string{"sh", "-c", `cat NOTES -; echo "$GREETING $1" >&2; exit 3`, "sh", "$(id)"}, Env: map[string]string{"GREETING": "Hello"},
			Stdin: strings.NewReader("Piped"), Stdout: &output, Stderr: &complaints,
		}
		f.place()
		_, err := f.Exec(t.Context(), f.id, command)
		require.ErrorIs(t, err, fs.ErrNotExist, "a command makes no workspace")

		f.seed()
		status, err := f.Exec(t.Context(), f.id, command)
		require.NoError(t, err)
		assert.Equal(t, 3, status)
		assert.Equal(t, "Seeded\nPiped", output.String())
		assert.Equal(t, "Hello $(id)\n", complaints.String())
	})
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

func TestNothingOutlivesItsCommand(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		f.seed()
		ended := f.begin(t.Context(), "", stubborn+`until [ -e go ]; do sleep 0.01; done`)
		require.NoError(t, f.WriteFile(t.Context(), f.id, "go", nil))
		require.NoError(t, <-ended)
		assert.Zero(t, f.processCount())

		ctx, cancel := context.WithCancel(t.Context())
		ended = f.begin(ctx, "", stubborn+`wait`)
		require.Positive(t, f.processCount())
		cancel()
		require.ErrorIs(t, <-ended, context.Canceled)
		assert.Zero(t, f.processCount())
	})
}

func TestCommandsEndWithTheirGroupOrTheirAgent(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		f.seed()
		second := f.begin(t.Context(), "two", stubborn+`wait`)
		ofSecond := f.processCount()
		first := f.begin(t.Context(), "one", stubborn+`wait`)
		require.NoError(t, f.StopGroup(t.Context(), f.id, "one"))
		assert.Equal(t, ofSecond, f.processCount())
		require.NoError(t, <-first)

		require.NoError(t, f.Stop(t.Context(), f.id))
		assert.Zero(t, f.processCount())
		require.NoError(t, <-second)

		late := f.begin(t.Context(), "", stubborn+`wait`)
		require.NoError(t, f.Trash(t.Context(), f.id))
		assert.Zero(t, f.processCount())
		require.NoError(t, <-late)
	})
}
