package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth/internal/compute"
)

// removalPoll is how often the driver asks after an object that is on its way out.
const removalPoll = 200 * time.Millisecond

func pause(ctx context.Context) {
	select {
	case <-time.After(removalPoll):
	case <-ctx.Done():
	}
}

func isTrashed(claim object) bool { return claim.GetLabels()[trashedLabel] != "" }

// markTrashed owns that one label, so it needs to know nothing else about the claim.
func (d *Driver) markTrashed(ctx context.Context, agentID string, claim object, trashed bool) error {
	if isTrashed(claim) == trashed {
		return nil
	}
	mark := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: claim.GetUID()}}
	if trashed {
		mark.Labels = map[string]string{trashedLabel: "true"}
	}
	_, err := d.api.write(ctx, claimOf(agentID), "berth-trash", mark)
	return err
}

// Inspect implements [compute.Driver]. It asks the API server, and not the view.
func (d *Driver) Inspect(ctx context.Context, agentID string) (left compute.Footprint, err error) {
	err = d.ask(ctx, agentID, func() (err error) {
		left.Remains, err = d.remains(ctx, append(passingObjectsOf(agentID), claimOf(agentID))...)
		return err
	})
	return left, err
}

// remains names the Agent's own among the objects, outside the trash, and reports the first foreign one.
func (d *Driver) remains(ctx context.Context, objects ...ref) (own []string, foreign error) {
	for _, r := range objects {
		found, err := d.api.find(ctx, r)
		if unlessForeign(err) != nil {
			return own, err
		}
		if foreign = cmp.Or(foreign, err); found != nil && !isTrashed(found) {
			own = append(own, d.api.describe(r))
		}
	}
	return own, foreign
}

// Trash implements [compute.Driver]. The claim stays, with a label, and the rest
// goes. A foreign object is reported once the Agent's own have been dealt with.
func (d *Driver) Trash(ctx context.Context, agentID string) error {
	return d.change(ctx, agentID, func() (foreign error) {
		for _, r := range passingObjectsOf(agentID) {
			err := d.erase(ctx, r, func(object) bool { return true })
			if unlessForeign(err) != nil {
				return err
			}
			foreign = cmp.Or(foreign, err)
		}
		claim, err := d.api.find(ctx, claimOf(agentID))
		if claim != nil {
			err = d.markTrashed(ctx, agentID, claim, true)
		}
		return cmp.Or(err, foreign)
	})
}

// erase returns nil only once no object of the Agent's that is doomed has that name.
func (d *Driver) erase(ctx context.Context, r ref, isDoomed func(object) bool) error {
	patience, cancel := context.WithTimeout(ctx, d.options.Patience)
	defer cancel()
	for {
		found, err := d.api.find(ctx, r)
		switch {
		case found == nil || !isDoomed(found):
			return err
		case patience.Err() != nil:
			return d.api.heldUp(r, found)
		case isGoing(found) || r.kind == pods: // A Pod goes with its StatefulSet.
			pause(patience)
		default:
			if err := d.api.remove(ctx, r, found); err != nil {
				return err
			}
		}
	}
}

// Restore implements [compute.Driver].
func (d *Driver) Restore(ctx context.Context, agentID string) error {
	return d.change(ctx, agentID, func() error {
		claim, err := d.api.find(ctx, claimOf(agentID))
		if err != nil {
			return err
		}
		if claim == nil || isGoing(claim) {
			return fmt.Errorf("%s: %w", d.api.describe(claimOf(agentID)), fs.ErrNotExist)
		}
		// A Pod that runs a command is an Agent's too.
		if _, err := d.api.apply(ctx, policyOf(agentID), policy(agentID, d.home)); err != nil {
			return err
		}
		return d.markTrashed(ctx, agentID, claim, false)
	})
}

// Purge implements [compute.Driver]. What becomes of the volume is up to its storage class.
func (d *Driver) Purge(ctx context.Context, agentID string) error {
	return d.change(ctx, agentID, func() error { return unlessForeign(d.erase(ctx, claimOf(agentID), isTrashed)) })
}

// InspectTrash implements [compute.Driver].
func (d *Driver) InspectTrash(ctx context.Context, agentID string) (left compute.Footprint, err error) {
	err = d.ask(ctx, agentID, func() error {
		claim, err := d.api.find(ctx, claimOf(agentID))
		if claim != nil && isTrashed(claim) {
			left.Remains = []string{d.api.describe(claimOf(agentID))}
		}
		return unlessForeign(err)
	})
	return left, err
}
