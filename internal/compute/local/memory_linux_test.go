package local_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
)

const mebibyte = 1 << 20

// hoarders is a runtime with n children that each hold 24 MiB: dd waits with its
// buffer full, for a reader that never reads.
func hoarders(n string) compute.Process {
	return shell(`for i in $(seq "$1"); do dd if=/dev/zero bs=24M count=1 | sleep 1000 & done; wait`, n)
}

func (f *fixture) run(process compute.Process) {
	f.t.Helper()
	f.place()
	require.NoError(f.t, f.Start(f.t.Context(), f.id, process))
}

func TestAnAgentWhoseProcessesTogetherPassTheMemoryLimitIsEndedAlone(t *testing.T) {
	options := local.Options{CrashLimit: 1, MemoryLimit: 64 * mebibyte, MemoryInterval: 10 * time.Millisecond}
	withAndWithoutSandbox(t, options, func(t *testing.T, f *fixture) {
		modest := f.neighbour()
		modest.run(hoarders("2"))
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.InDelta(t, 52*mebibyte, modest.Memory(modest.id), 4*mebibyte)
		}, patience, tick)

		f.run(hoarders("3"))
		f.await(compute.CrashLoop)

		seen := f.Observe(f.id)
		assert.True(t, seen.OutOfMemory)
		assert.Regexp(t, `^was ended for using \d+ MiB of memory \(its limit is 64 MiB\)$`, seen.LastExit)
		left, err := f.Inspect(t.Context(), f.id)
		require.NoError(t, err)
		assert.Equal(t, []string{"directory " + f.dir()}, left.Remains)
		assert.Equal(t, compute.Observation{Phase: compute.Starting}, modest.Observe(modest.id))
	})
}

func TestTheDriverSaysWhetherAndHowMemoryIsEnforced(t *testing.T) {
	limited := newFixture(t, local.Options{MemoryLimit: 64 * mebibyte}).Capabilities().Memory
	assert.True(t, limited.Enforced)
	assert.Contains(t, limited.How, "every 1s")

	unlimited := newFixture(t, local.Options{}).Capabilities().Memory
	assert.False(t, unlimited.Enforced)
	assert.Contains(t, unlimited.How, "--agent-memory off")
}
