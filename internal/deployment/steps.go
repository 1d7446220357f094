package deployment

import (
	"context"
	"crypto/rand"
	"sync"

	"berth/internal/access"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/harness"
)

func (r *rollout) authorize(ctx context.Context) error {
	requester, err := r.requester(ctx)
	if err != nil {
		return err
	}
	if err := r.Access.Require(ctx, requester, access.Deploy, access.Agent(r.agent.NamespaceID, r.agent.ID)); err != nil {
		return err
	}
	if err := r.admit(ctx, requester, r.agent, r.version.Snapshot); err != nil {
		return err
	}
	target, err := configuration.Model(r.version.Values)
	if err != nil {
		return err
	}
	return r.Connections.Permit(ctx, requester, target)
}

func (r *rollout) grant(ctx context.Context) error {
	requester, err := r.requester(ctx)
	if err != nil {
		return err
	}
	return r.whileWanted(ctx, func(ctx context.Context) error {
		if err := r.Agents.Grant(ctx, requester, r.agent); err != nil {
			return err
		}
		return r.admitToProxy(ctx)
	})
}

func (r *rollout) install(ctx context.Context) error {
	progress := r.progress(ctx)
	if err := r.Driver.Prepare(ctx, progress); err != nil {
		return err
	}
	if err := r.runtimeOf(r.layout).Install(ctx, progress); err != nil {
		return err
	}
	return r.OpenClaw.InstallChannels(ctx, r.version.Values, progress)
}

// installAndAdmit repeats the schema check, which a Configuration saved before
// the runtime was installed has not had.
func (r *rollout) installAndAdmit(ctx context.Context) error {
	if err := r.install(ctx); err != nil || r.layout == bareCodex {
		return err
	}
	return fault.Join(
		fault.Under("/configuration/values", r.OpenClaw.Admit(ctx, r.version.Values)),
		r.Agents.CheckBundled(r.version.Plugins),
	)
}

func (r *rollout) setUpWorkspace(ctx context.Context) error {
	files, err := r.Agents.Seed(ctx, r.agent)
	if err != nil {
		return err
	}
	if r.agent.ActiveRevisionID == "" {
		// An interrupted first deploy may have left files that were edited since.
		if err := r.keepStopped(ctx, r.agent); err != nil {
			return err
		}
	}
	if r.placement, err = r.Driver.Place(ctx, r.agent.ID); err != nil {
		return err
	}
	if err := r.Driver.SeedWorkspace(ctx, r.agent.ID, files); err != nil {
		return err
	}
	return r.checkOut(ctx)
}

func (r *rollout) start(ctx context.Context) error {
	if err := r.awaitTurn(ctx); err != nil {
		return err
	}
	// Installing and waiting can take minutes, in which a permission can go.
	if r.agent.PendingRevisionID == r.version.ID {
		if err := r.authorize(ctx); err != nil {
			return err
		}
	}
	if err := r.openSecrets(ctx); err != nil {
		return err
	}
	r.offerManager()
	// The old process goes first, so that whatever runs is what is on record.
	if err := r.Driver.Stop(ctx, r.agent.ID); err != nil {
		return err
	}
	process, err := r.prepareLaunch(ctx)
	if err != nil {
		return err
	}
	return r.Driver.Start(ctx, r.agent.ID, process)
}

// prepareLaunch returns the process to start, and records what it is given.
func (r *rollout) prepareLaunch(ctx context.Context) (process compute.Process, err error) {
	var spec harness.Spec
	err = r.whileWanted(ctx, func(ctx context.Context) (err error) {
		spec, err = r.route(ctx, r.spec)
		return err
	})
	if err != nil {
		return process, err
	}
	spec.Token = rand.Text()
	if r.hasBrowserChat(r.version.Snapshot) {
		spec.BrowserOrigin = r.BrowserOrigin(r.agent.ID)
	}
	// Outside any transaction, since a runtime may ask the network about its plugins.
	if process, err = r.runtimeOf(r.layout).Launch(spec, r.placement); err != nil {
		return process, err
	}
	given := launch{r.layout, spec.BrowserOrigin != "", spec.Token, spec.Secrets(), spec.Plugins, spec.Servers}
	return process, r.whileWanted(ctx, func(ctx context.Context) error { return r.recordLaunch(ctx, r.version, given, r.generations) })
}

// awaitTurn limits how many runtimes start at once, since each takes a core.
func (r *rollout) awaitTurn(ctx context.Context) error {
	if len(r.starting) == cap(r.starting) {
		if err := r.report(ctx, "Waiting for other Agents to finish starting"); err != nil {
			return err
		}
	}
	select {
	case r.starting <- struct{}{}:
		r.release = sync.OnceFunc(func() { <-r.starting })
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *rollout) requester(ctx context.Context) (access.Actor, error) {
	return r.Access.Requester(ctx, r.version.CreatedBy)
}
