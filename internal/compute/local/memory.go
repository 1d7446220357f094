package local

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/dustin/go-humanize"

	"berth/internal/compute"
	"berth/internal/compute/proctree"
)

// Memory is watched, not capped. A cgroup needs a delegation that an ordinary user
// often lacks, and a resource limit holds for each process and not for their sum.

// overMemory is how a run ends when it holds more than its limit.
type overMemory struct{ held, limit int64 } //nolint:errname // It is one of the ways in which a run ends.

func (o overMemory) Error() string {
	return fmt.Sprintf("was ended for using %s of memory (its limit is %s)", size(o.held), size(o.limit))
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

func (o Options) memoryLimit() compute.MemoryLimit {
	limit := compute.MemoryLimit{Bytes: o.MemoryLimit}
	switch {
	case limit.Bytes == 0:
		limit.How = "Berth was started with --agent-memory off"
	case !proctree.MeasuresMemory:
		limit.How = "Berth can measure an Agent's memory only on Linux"
	default:
		limit.Enforced = true
		limit.How = fmt.Sprintf("Checked every %s: a burst can pass it, and an Agent that stays over it is restarted", o.MemoryInterval)
	}
	return limit
}

// Memory implements [compute.Driver].
func (d *Driver) Memory(agentID string) int64 {
	if s := d.supervisorOf(agentID); s != nil {
		if r := s.current.Load(); r != nil {
			return r.memory.Load()
		}
	}
	return 0
}

// watchMemory measures every run, and enforces the limit, until ctx ends.
func (d *Driver) watchMemory(ctx context.Context) {
	var over []*run
	for sleep(ctx, d.options.MemoryInterval) {
		over = d.endOverMemory(over)
	}
}

// endOverMemory returns the runs that are over the limit, and ends those that were
// last time too. Once is not enough: a fork counts double until it runs its program.
func (d *Driver) endOverMemory(before []*run) (over []*run) {
	runs := d.runs()
	if len(runs) == 0 {
		return nil
	}
	trees := make([]*proctree.Tree, len(runs))
	for i, r := range runs {
		trees[i] = r.processes
	}
	held, err := proctree.Memory(trees...)
	if err != nil {
		d.options.Logger.Error("measure memory", slog.Any("error", err))
		return before
	}
	for i, r := range runs {
		r.memory.Store(held[i])
		if !d.memory.Enforced || held[i] <= d.memory.Bytes {
			continue
		}
		if over = append(over, r); slices.Contains(before, r) {
			r.end(overMemory{held[i], d.memory.Bytes})
		}
	}
	return over
}

func (d *Driver) runs() (runs []*run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range d.supervisors {
		if r := s.current.Load(); r != nil {
			runs = append(runs, r)
		}
	}
	return runs
}
