package proctree

import (
	"crypto/rand"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startSleeper(t *testing.T, env ...string) Process {
	t.Helper()
	sleeper := exec.CommandContext(t.Context(), "sleep", "600")
	sleeper.Env = append([]string{}, env...)
	require.NoError(t, sleeper.Start())
	t.Cleanup(func() { _ = sleeper.Wait() })
	started, ok := describe(sleeper.Process.Pid)
	require.True(t, ok)
	return started
}

func isLive(p Process) bool {
	now, ok := describe(p.PID)
	return ok && !now.ended
}

func TestKillEndsOnlyProcessesWithExactlyTheMark(t *testing.T) {
	mark := "MARK=" + rand.Text()
	marked, longer, inValue := startSleeper(t, mark), startSleeper(t, mark+"2"), startSleeper(t, "OTHER="+mark)
	tree := New(mark)
	require.Eventually(t, func() bool { return tree.marked(environment(marked.PID)) }, time.Minute, time.Millisecond)

	// Nothing reaps the process meanwhile, so this also shows that a zombie counts as gone.
	require.NoError(t, tree.Kill(t.Context()))

	assert.False(t, isLive(marked))
	assert.True(t, isLive(longer))
	assert.True(t, isLive(inValue))
}

func TestAnAdoptedProcessNeedsNoMark(t *testing.T) {
	child, tree := startSleeper(t), New()
	tree.Adopt(child.PID)

	live, err := tree.List()

	require.NoError(t, err)
	require.Len(t, live, 1)
	assert.Equal(t, child.PID, live[0].PID)
	assert.Equal(t, os.Getpid(), live[0].Parent)
}

func TestAStrangerWithAReusedPidIsLeftAlone(t *testing.T) {
	stranger := startSleeper(t)
	earlier := stranger
	earlier.started--
	tree := New()
	tree.known[earlier.PID] = earlier.started

	live, err := tree.List()

	require.NoError(t, err)
	assert.Empty(t, live)
	assert.ErrorIs(t, earlier.Signal(syscall.SIGKILL), os.ErrProcessDone)
}
