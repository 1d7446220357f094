package kubernetes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"berth/internal/compute"
	"berth/internal/compute/agentfs"
	"berth/internal/compute/kubernetes/pod"
)

// maxSeedBytes stays under the 1 MiB that a Secret holds.
const maxSeedBytes = 900 << 10

// Place implements [compute.Driver]. It makes nothing if any of the Agent's names
// is taken, and takes a claim back from the trash, since an Agent has only one.
func (d *Driver) Place(ctx context.Context, agentID string) (compute.Placement, error) {
	err := d.change(ctx, agentID, func() error {
		if _, err := d.remains(ctx, passingObjectsOf(agentID)...); err != nil {
			return err
		}
		claim, err := d.api.find(ctx, claimOf(agentID))
		switch {
		case err != nil:
		case claim == nil:
			_, err = d.api.apply(ctx, claimOf(agentID), d.options.claim(agentID))
		case isGoing(claim):
			err = d.api.heldUp(claimOf(agentID), claim)
		default:
			err = d.markTrashed(ctx, agentID, claim, false)
		}
		if err == nil {
			_, err = d.api.apply(ctx, policyOf(agentID), policy(agentID, d.home))
		}
		return err
	})
	return compute.Placement{
		Home: pod.Home, Temp: pod.Temp, State: pod.State, Workspace: pod.Workspace, Settings: pod.Settings, Runtimes: pod.Runtimes,
		Port: portOf(0), CompanionPort: portOf(1), BerthURL: strings.TrimRight(d.options.BerthURL, "/"),
	}, err
}

// SeedWorkspace implements [compute.Driver]. Files that fit wait in a Secret for
// the Agent's next Pod, which spares a first deploy the start of a second one.
func (d *Driver) SeedWorkspace(ctx context.Context, agentID string, files map[string]string) error {
	for name := range files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("file name %q leads out of its directory", name)
		}
	}
	var packed bytes.Buffer
	if err := pod.Pack(&packed, files); err != nil {
		return err
	}
	if packed.Len() > maxSeedBytes {
		_, err := d.call(ctx, agentID, call{request: pod.Request{Verb: pod.Seed}, body: &packed})
		return err
	}
	return d.change(ctx, agentID, func() error {
		if err := d.requireClaim(ctx, agentID); err != nil {
			return err
		}
		if earlier, err := d.api.find(ctx, seedOf(agentID)); err != nil || earlier != nil {
			return err
		}
		if _, err := d.api.apply(ctx, seedOf(agentID), secret(agentID, map[string][]byte{seedKey: packed.Bytes()})); err != nil {
			return err
		}
		// A Pod that is up would get the files only after a minute or so.
		return d.retire(ctx, agentID)
	})
}

// ReadFile implements [compute.Driver].
func (d *Driver) ReadFile(ctx context.Context, agentID, name string, limit int) ([]byte, error) {
	if err := agentfs.CheckName(name); err != nil {
		return nil, err
	}
	content := &bounded{limit: limit}
	if _, err := d.call(ctx, agentID, call{request: pod.Request{Verb: pod.Read, Name: name, Limit: limit}, stdout: content}); err != nil {
		return nil, err
	}
	return content.kept, nil
}

// bounded holds the Pod to a limit that only Berth can be trusted with.
type bounded struct {
	kept  []byte
	limit int
}

func (b *bounded) Write(p []byte) (int, error) {
	if len(b.kept)+len(p) > b.limit {
		return 0, compute.ErrTooLarge
	}
	b.kept = append(b.kept, p...)
	return len(p), nil
}

// WriteFile implements [compute.Driver].
func (d *Driver) WriteFile(ctx context.Context, agentID, name string, content []byte) error {
	if err := agentfs.CheckName(name); err != nil {
		return err
	}
	_, err := d.call(ctx, agentID, call{request: pod.Request{Verb: pod.Write, Name: name}, body: bytes.NewReader(content)})
	return err
}

// Measure implements [compute.Driver].
func (d *Driver) Measure(ctx context.Context, agentID string) (int64, error) {
	answered, err := d.call(ctx, agentID, call{request: pod.Request{Verb: pod.Measure}})
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	return answered.Bytes, err
}
