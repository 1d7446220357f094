package kubernetes

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"berth/internal/compute"
	"berth/internal/fault"
)

// Only a Pod can open a claim. So while a stopped Agent's files are in use, its
// StatefulSet has a Pod with the tools container alone.

// visits counts the calls into each Agent's Pod: those under way, and those that
// have ended since the last sweep.
type visits struct {
	mu          sync.Mutex
	open, ended map[string]int
}

func newVisits() *visits { return &visits{open: map[string]int{}, ended: map[string]int{}} }

func (v *visits) begin(agentID string) (end func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.open[agentID]++
	return func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.ended[agentID]++
		if v.open[agentID]--; v.open[agentID] == 0 {
			delete(v.open, agentID)
		}
	}
}

func (v *visits) isIdle(agentID string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.open[agentID]+v.ended[agentID] == 0
}

func (v *visits) forgetEnded() {
	v.mu.Lock()
	defer v.mu.Unlock()
	clear(v.ended)
}

func (s snapshot) onlyRunsCommands() bool { return s.wantsPod() && s.launch() == "" }

func (s snapshot) takesCommands() bool {
	pod := s.currentPod()
	return pod != nil && slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.Name == toolsContainer && c.State.Running != nil
	})
}

// snapshot is empty while the driver is blind.
func (d *Driver) snapshot(agentID string) snapshot {
	if s := d.view.current.Load(); s.blind == nil {
		return s.of(agentID)
	}
	return snapshot{}
}

// awaitTools returns once the Agent has a Pod that takes commands.
func (d *Driver) awaitTools(ctx context.Context, agentID string) error {
	patience, cancel := context.WithTimeout(ctx, d.options.Patience)
	defer cancel()
	for {
		if err := d.change(ctx, agentID, func() error { return d.wantTools(ctx, agentID) }); err != nil {
			return err
		}
		var last snapshot
		var seen compute.Observation
		err := d.view.until(patience, agentID, func(now snapshot) bool {
			if last = now; now.wantsPod() {
				seen = d.observe(now)
			}
			return now.takesCommands() || !now.wantsPod() || seen.Phase == compute.Stuck
		})
		switch {
		case last.takesCommands():
			return nil
		case ctx.Err() == nil && (seen.Phase == compute.Stuck || patience.Err() != nil):
			return fault.New(fault.DependencyUnavailable, "Berth cannot get at the Agent's files. %s", cmp.Or(seen.Obstacle, "Its Pod has not started yet. Try again"))
		case err != nil:
			return err
		}
	}
}

func (d *Driver) wantTools(ctx context.Context, agentID string) error {
	if d.snapshot(agentID).wantsPod() {
		return nil
	}
	if err := d.requireClaim(ctx, agentID); err != nil {
		return err
	}
	// The view may have been lost meanwhile, and a running Agent must not be taken for a stopped one.
	set, err := findAs[*appsv1.StatefulSet](ctx, d.api, setOf(agentID))
	if err != nil || (snapshot{set: set}).wantsPod() {
		return err
	}
	return d.applySet(ctx, agentID, d.options.workload(agentID, 1).set)
}

// retire ends the Agent's Pod if that only runs commands.
func (d *Driver) retire(ctx context.Context, agentID string) error {
	if !d.snapshot(agentID).onlyRunsCommands() {
		return nil
	}
	_, err := d.halt(ctx, agentID)
	return err
}

// retireIdle retires the Pods that nobody has used for a whole interval, an
// earlier Berth's among them.
func (d *Driver) retireIdle(ctx context.Context) {
	sweeps := time.NewTicker(d.options.IdleAfter)
	defer sweeps.Stop()
	for {
		select {
		case <-sweeps.C:
			d.sweep(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (d *Driver) sweep(ctx context.Context) {
	s := d.view.current.Load()
	if s.blind != nil {
		return
	}
	idle := slices.DeleteFunc(s.sets.ListIndexFuncValues(byAgent), func(agentID string) bool {
		return !s.of(agentID).onlyRunsCommands() || !d.visits.isIdle(agentID)
	})
	d.visits.forgetEnded()
	for _, agentID := range idle {
		err := d.change(ctx, agentID, func() error {
			if !d.visits.isIdle(agentID) {
				return nil
			}
			return d.retire(ctx, agentID)
		})
		if err != nil && ctx.Err() == nil {
			d.options.Logger.WarnContext(ctx, "idle Pod not ended", "agent", agentID, "error", err)
		}
	}
}
