package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"

	"berth/internal/app"
	"berth/internal/compute"
	"berth/internal/compute/kubernetes"
	"berth/internal/compute/local"
	"berth/internal/doctor"
	"berth/internal/installation"
	"berth/web"
)

type doctorCommand struct {
	dataFlags
	cacheFlags
	Isolation  string `default:"auto" enum:"auto,none" help:"Whether the server runs Agents in a sandbox: auto or none."`
	Compute    string `default:"local" enum:"local,kubernetes" help:"Where Agents run, should the database not open to say so: local or kubernetes."`
	Kubeconfig string `type:"path" placeholder:"FILE" help:"The cluster, if Agents run on Kubernetes. The default is kubectl's, or else that of the Pod that Berth is in."`
	Repair     bool   `help:"Fix what Berth provably owns. Stop the server first."`
}

// tally prints checks, and counts what they come to.
type tally struct{ problems, skipped int }

func (t *tally) report(check doctor.Check) {
	t.problems += check.Problems()
	if check.Skipped != "" {
		t.skipped++
	}
	fmt.Println(check)
}

func (t *tally) conclude() error {
	switch {
	case t.problems > 0:
		return fmt.Errorf("problems found: %d", t.problems)
	case t.skipped > 0:
		fmt.Printf("\nNo problem was found. Checks skipped: %d.\n", t.skipped)
	default:
		fmt.Println("\nAll is well.")
	}
	return nil
}

func (c doctorCommand) Run(ctx context.Context, log *slog.Logger) error {
	if err := c.checkDataDir(); err != nil {
		return err
	}
	var checks tally
	driverName, err := c.examine(ctx, &checks)
	if err != nil {
		return err
	}
	if err := c.examineMachine(ctx, log, driverName, &checks); err != nil {
		return err
	}
	return checks.conclude()
}

// examineMachine checks that Berth, and any local Agents, could run here.
func (c doctorCommand) examineMachine(ctx context.Context, log *slog.Logger, driverName string, checks *tally) error {
	cache, err := c.cache()
	if err != nil {
		return err
	}
	inData := checks.problems
	checks.report(doctor.Tools(ctx, cache))
	if driverName == onKubernetes {
		checks.report(doctor.Check{Name: "Runtime image", Skipped: "the tools above are the server's. Only a Pod can try those of the Agents"})
		checks.report(doctor.Check{Name: "Sandbox", Skipped: "Kubernetes confines each Agent in a Pod"})
		checks.report(doctor.Check{Name: "Self-test", Skipped: "it would try this machine and not the cluster. Deploy an Agent on Offline echo instead"})
		return nil
	}
	isolation := local.Isolation(c.Isolation)
	driver, err := local.New(local.Options{DataDir: c.Data, Isolation: isolation, Bubblewrap: cache.InstalledBubblewrap})
	if err != nil {
		return err
	}
	checks.report(doctor.Sandbox(ctx, driver, isolation))
	if checks.problems > inData {
		checks.report(doctor.Check{Name: "Self-test", Skipped: "it needs the tools and the sandbox"})
		return nil
	}
	// A server's routine log would bury the report.
	if !log.Enabled(ctx, slog.LevelDebug) {
		log = slog.New(slog.DiscardHandler)
	}
	checks.report(doctor.SelfTest(ctx, func(ctx context.Context, use func(*app.App) error) error { return c.withScratchBerth(ctx, log, use) }))
	return nil
}

// checkDataDir comes before anything is opened, which would set up a mistyped
// directory, or leave files in it that the server's own user cannot open.
func (c doctorCommand) checkDataDir() error {
	database := filepath.Join(c.Data, installation.DatabaseFile)
	if _, err := os.Stat(database); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no %s; pass the server's directory with --data", c.Data, installation.DatabaseFile)
	} else if err != nil {
		return fmt.Errorf("%w; run this as the user that Berth runs as", err)
	}
	if owner, isOther := local.OtherOwner(database); isOther {
		return fmt.Errorf("%s belongs to %s; run this as the user that Berth runs as, such as with “sudo -u %[2]s”", database, owner)
	}
	return nil
}

// examine checks the Installation against its own driver, which it names.
func (c doctorCommand) examine(ctx context.Context, checks *tally) (driverName string, err error) {
	in, err := c.open(ctx)
	if err != nil {
		checks.report(doctor.Check{Name: "Database", Findings: []doctor.Finding{{Problem: "It cannot be opened: " + err.Error()}}})
		checks.report(doctor.Check{Name: "The Installation's other checks", Skipped: "they need the database"})
		return c.Compute, nil
	}
	defer in.Close()
	driver, err := c.driverOf(in)
	if err != nil {
		return "", err
	}
	err = (&doctor.Doctor{Installation: in, Driver: driver}).Examine(ctx, c.Repair, checks.report)
	return in.Venue.Driver, errors.Join(err, driver.Close(ctx))
}

func (c doctorCommand) driverOf(in *installation.Installation) (compute.Surveyor, error) {
	if in.Venue.Driver != onKubernetes {
		return local.New(local.Options{DataDir: in.Dir})
	}
	return kubernetes.New(kubernetes.Options{
		Kubeconfig: c.Kubeconfig, Namespace: in.Venue.Namespace, InstallationID: in.ID,
		// A StatefulSet that is stopped must name an image, though no Pod is made of it.
		Image: "none",
		// Only a server knows which Pods are idle.
		IdleAfter: math.MaxInt64,
	})
}

// withScratchBerth serves a new Installation on loopback while use runs.
func (c doctorCommand) withScratchBerth(ctx context.Context, log *slog.Logger, use func(*app.App) error) (err error) {
	dir, err := os.MkdirTemp("", "berth-self-test")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	in, err := installation.Open(ctx, dir, "")
	if err != nil {
		return err
	}
	defer in.Close()
	scratch := serveCommand{cacheFlags: c.cacheFlags, Listen: "127.0.0.1:0", computeFlags: computeFlags{Isolation: c.Isolation}, Dedicated: true}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", scratch.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	self := listener.Addr().(*net.TCPAddr).AddrPort()
	address := &url.URL{Scheme: "http", Host: self.String()}
	berth, err := scratch.assemble(ctx, in, self, address, log)
	if err != nil {
		return err
	}
	server, err := web.New(berth, address)
	if err != nil {
		return err
	}
	if err := berth.Start(ctx); err != nil {
		return err
	}

	serving, stopServing := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- server.Serve(serving, listener) }()
	err = use(berth)
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	err = errors.Join(err, berth.Stop(stopping))
	stopServing()
	return errors.Join(err, <-served)
}
