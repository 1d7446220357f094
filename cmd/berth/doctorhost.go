package main

import (
	"context"
	"log/slog"

	"berth/internal/app"
	"berth/internal/compute"
	"berth/internal/compute/kubernetes"
	"berth/internal/compute/local"
	"berth/internal/doctor"
	"berth/internal/installation"
)

// agentHost is where an Installation's Agents run, as doctor sees it.
type agentHost interface {
	surveyor(in *installation.Installation) (compute.Surveyor, error)
	// try reports whether an Agent could run there, given the check of the tools.
	try(ctx context.Context, log *slog.Logger, tools doctor.Check, report func(doctor.Check)) error
}

func (c doctorCommand) hostOf(driverName string) agentHost {
	if driverName == onKubernetes {
		return cluster{c.Kubeconfig}
	}
	return thisMachine{c.cacheFlags, c.Data, c.Isolation}
}

type thisMachine struct {
	cacheFlags
	dataDir, isolation string
}

func (thisMachine) surveyor(in *installation.Installation) (compute.Surveyor, error) {
	return local.New(local.Options{DataDir: in.Dir})
}

func (m thisMachine) try(ctx context.Context, log *slog.Logger, tools doctor.Check, report func(doctor.Check)) error {
	cache, err := m.cache()
	if err != nil {
		return err
	}
	isolation := local.Isolation(m.isolation)
	driver, err := local.New(local.Options{DataDir: m.dataDir, Isolation: isolation, Bubblewrap: cache.InstalledBubblewrap})
	if err != nil {
		return err
	}
	sandbox := doctor.Sandbox(ctx, driver, isolation)
	report(sandbox)
	if tools.Problems()+sandbox.Problems() > 0 {
		report(doctor.Check{Name: "Self-test", Skipped: "it needs the tools and the sandbox"})
		return nil
	}
	// A server's routine log would bury the report.
	if !log.Enabled(ctx, slog.LevelDebug) {
		log = slog.New(slog.DiscardHandler)
	}
	report(doctor.SelfTest(ctx, func(ctx context.Context, use func(*app.App) error) error { return m.withScratchBerth(ctx, log, use) }))
	return nil
}

type cluster struct{ kubeconfig string }

func (c cluster) surveyor(in *installation.Installation) (compute.Surveyor, error) {
	return kubernetes.NewSurveyor(c.kubeconfig, in.Venue.Namespace, in.ID)
}

func (cluster) try(_ context.Context, _ *slog.Logger, _ doctor.Check, report func(doctor.Check)) error {
	report(doctor.Check{Name: "Runtime image", Skipped: "the tools above are the server's. Only a Pod can try those of the Agents"})
	report(doctor.Check{Name: "Sandbox", Skipped: "Kubernetes confines each Agent in a Pod"})
	report(doctor.Check{Name: "Self-test", Skipped: "it would try this machine and not the cluster. Deploy an Agent on Offline echo instead"})
	return nil
}
