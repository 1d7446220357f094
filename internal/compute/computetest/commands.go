package computetest

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/harness/harnesstest"
)

// stubborn detaches a child that ignores SIGTERM, and holds a lock on the file $1
// for as long as it lives.
const stubborn = `setsid flock "$1" sh -c 'trap "" TERM; echo began; exec sleep 1000' & `

// begin runs a script until it has printed a line. The channel then gives its end.
func (a *trial) begin(ctx context.Context, group, script string) <-chan error {
	a.t.Helper()
	printed, output := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		_, err := a.Exec(ctx, a.id, compute.Command{Args: []string{"sh", "-c", script, "sh", group}, Group: group, Stdout: output})
		output.CloseWithError(err)
		ended <- err
	}()
	_, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(a.t, err)
	return ended
}

// lives reports whether the stubborn child of a group does.
func (a *trial) lives(group string) bool {
	a.t.Helper()
	return a.shell(`flock --nonblock `+group+` true || echo held`) == "held"
}

var commandTests = map[string]func(*testing.T, *trial){
	"a command runs in the workspace of a stopped Agent": func(t *testing.T, a *trial) {
		a.seed()
		var output, complaints strings.Builder
		status, err := a.Exec(a.ctx, a.id, compute.Command{
			Args: []string{"sh", "-c", `cat SOUL.md -; echo "$GREETING $1" >&2; exit 3`, "sh", "$(id)"}, Env: map[string]string{"GREETING": "Hello"},
			Stdin: strings.NewReader(", piped"), Stdout: &output, Stderr: &complaints,
		})
		require.NoError(t, err)
		assert.Equal(t, 3, status)
		assert.Equal(t, "calm, piped", output.String())
		assert.Equal(t, "Hello $(id)\n", complaints.String())

		status, err = a.Exec(a.ctx, a.id, compute.Command{Args: []string{"no-such-program"}})
		require.NoError(t, err)
		assert.Equal(t, 127, status)
	},

	"a command shares a running Agent's files and not its credentials": func(t *testing.T, a *trial) {
		a.run()
		assert.NotContains(t, a.shell(`echo written >note; env; cat /run/berth/*/* 2>/dev/null || true`), modelKey)
		assert.Equal(t, "written\n", a.reply(harnesstest.ShowFile("note")))
	},

	"nothing outlives its command": func(t *testing.T, a *trial) {
		a.seed()
		ended := a.begin(a.ctx, "done", stubborn+`until [ -e go ]; do sleep 0.05; done`)
		require.True(t, a.lives("done"))
		require.NoError(t, a.WriteFile(a.ctx, a.id, "go", nil))
		require.NoError(t, <-ended)
		assert.False(t, a.lives("done"))

		ctx, cancel := context.WithCancel(a.ctx)
		ended = a.begin(ctx, "canceled", stubborn+`wait`)
		cancel()
		require.ErrorIs(t, <-ended, context.Canceled)
		assert.False(t, a.lives("canceled"))
	},

	"commands end with their group or their Agent": func(t *testing.T, a *trial) {
		a.seed()
		first, second := a.begin(a.ctx, "one", stubborn+`wait`), a.begin(a.ctx, "two", stubborn+`wait`)
		require.NoError(t, a.StopGroup(a.ctx, a.id, "one"))
		assert.False(t, a.lives("one"))
		assert.True(t, a.lives("two"))
		require.NoError(t, <-first)

		require.NoError(t, a.Stop(a.ctx, a.id))
		require.NoError(t, <-second)
		require.NoError(t, a.StopGroup(a.ctx, a.id, "two"), "with nothing running")
		assert.False(t, a.lives("two"))

		late := a.begin(a.ctx, "late", stubborn+`wait`)
		require.NoError(t, a.Trash(a.ctx, a.id))
		require.NoError(t, <-late)
	},
}
