package kubernetes

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"berth/internal/compute"
	"berth/internal/fault"
)

// Start implements [compute.Driver]. A process that is refused leaves the running one alone.
func (d *Driver) Start(ctx context.Context, agentID string, process compute.Process) error {
	if err := process.Check(); err != nil {
		return err
	}
	w := d.options.workload(agentID, 1)
	if err := w.launch(strings.ToLower(rand.Text()[:10]), process); err != nil {
		return err
	}
	return d.change(ctx, agentID, func() error {
		if err := d.requireClaim(ctx, agentID); err != nil {
			return err
		}
		kept, err := d.halt(ctx, agentID)
		if err != nil {
			return err
		}
		// Someone else may be deleting the StatefulSet, which cannot be written meanwhile.
		if set := d.snapshot(agentID).set; set != nil && isGoing(set) {
			if err := d.erase(ctx, setOf(agentID), isGoing); err != nil {
				return err
			}
		}
		w.data[logKey] = kept
		if _, err := d.api.apply(ctx, secretOf(agentID), secret(agentID, w.data)); err != nil {
			return err
		}
		return d.applySet(ctx, agentID, w.set)
	})
}

// applySet returns once the view has what it wrote.
func (d *Driver) applySet(ctx context.Context, agentID string, set *appsv1.StatefulSet) error {
	written, err := d.api.apply(ctx, setOf(agentID), set)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// A watch that brings nothing for so long is as good as lost.
	return fromServer(d.view.until(ctx, agentID, func(seen snapshot) bool {
		return seen.set != nil && seen.set.UID == written.GetUID() && seen.set.Generation >= written.GetGeneration()
	}))
}

// Stop implements [compute.Driver]. It leaves a foreign object alone.
func (d *Driver) Stop(ctx context.Context, agentID string) error {
	return d.change(ctx, agentID, func() error {
		_, err := d.halt(ctx, agentID)
		return err
	})
}

// halt ends the Agent's Pod, and empties its Secret of all but the end of its
// log, which it returns.
func (d *Driver) halt(ctx context.Context, agentID string) (kept []byte, err error) {
	set, err := findAs[*appsv1.StatefulSet](ctx, d.api, setOf(agentID))
	if err := unlessForeign(err); err != nil {
		return nil, err
	}
	stored, err := findAs[*corev1.Secret](ctx, d.api, secretOf(agentID))
	if err := unlessForeign(err); err != nil {
		return nil, err
	}
	if stored != nil {
		kept = d.logToKeep(ctx, agentID, stored.Data[logKey])
	}
	if set != nil && !isGoing(set) && *set.Spec.Replicas > 0 {
		if err := d.applySet(ctx, agentID, d.options.atRest(agentID, set)); err != nil {
			return nil, err
		}
	}
	if stored != nil && !isGoing(stored) && holdsLaunch(stored) {
		if _, err := d.api.apply(ctx, secretOf(agentID), secret(agentID, map[string][]byte{logKey: kept})); err != nil {
			return nil, err
		}
	}
	return kept, d.awaitNoPod(ctx, agentID)
}

func holdsLaunch(stored *corev1.Secret) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(stored.Data)), func(key string) bool { return key != logKey })
}

func (d *Driver) awaitNoPod(ctx context.Context, agentID string) error {
	patience, cancel := context.WithTimeout(ctx, d.options.Patience)
	defer cancel()
	for {
		// A controller that has yet to see the change could still make a Pod.
		err := d.view.until(patience, agentID, func(seen snapshot) bool {
			return seen.pod == nil && (seen.set == nil || isGoing(seen.set) || seen.set.Status.ObservedGeneration >= seen.set.Generation)
		})
		if err != nil && patience.Err() == nil {
			return err
		}
		// Only the API server can say that it is gone.
		left, lookErr := d.api.find(ctx, podOf(agentID))
		switch {
		case unlessForeign(lookErr) != nil:
			return lookErr
		case left == nil && err == nil:
			return nil
		case left == nil:
			return fault.New(fault.DependencyUnavailable, "Kubernetes has not acted on the %s. Check its controller manager, then try again", d.api.describe(setOf(agentID)))
		case patience.Err() != nil:
			return d.api.heldUp(podOf(agentID), left)
		}
		pause(patience)
	}
}

// requireClaim fails with [fs.ErrNotExist] unless the Agent has been placed.
func (d *Driver) requireClaim(ctx context.Context, agentID string) error {
	claim, err := d.api.find(ctx, claimOf(agentID))
	if err == nil && (claim == nil || isTrashed(claim) || isGoing(claim)) {
		return fmt.Errorf("%s: %w", d.api.describe(claimOf(agentID)), fs.ErrNotExist)
	}
	return err
}

func unlessForeign(err error) error {
	if errors.Is(err, compute.ErrNotManaged) {
		return nil
	}
	return err
}
