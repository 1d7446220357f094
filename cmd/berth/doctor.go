package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"

	"berth/internal/app"
	"berth/internal/compute/local"
	"berth/internal/doctor"
	"berth/internal/installation"
	"berth/web"
)

type doctorCommand struct {
	dataFlags
	cacheFlags
	Isolation string `default:"auto" enum:"auto,none" help:"Whether the server runs Agents in a sandbox: auto or none."`
	Repair    bool   `help:"Fix what Berth provably owns. Stop the server first."`
}

func (c doctorCommand) Run(ctx context.Context, log *slog.Logger) error {
	if err := c.checkDataDir(); err != nil {
		return err
	}
	cache, err := c.cache()
	if err != nil {
		return err
	}
	isolation := local.Isolation(c.Isolation)
	driver, err := local.New(local.Options{DataDir: c.Data, Isolation: isolation, Bubblewrap: cache.InstalledBubblewrap})
	if err != nil {
		return err
	}
	problems := 0
	report := func(check doctor.Check) {
		problems += check.Problems()
		fmt.Println(check)
	}

	if err := c.examine(ctx, driver, report); err != nil {
		return err
	}
	inData := problems
	report(doctor.Tools(ctx, cache))
	report(doctor.Sandbox(ctx, driver, isolation))
	if problems > inData {
		fmt.Println("skipped  Self-test: it needs the tools and the sandbox")
	} else {
		// A server's routine log would bury the report.
		if !log.Enabled(ctx, slog.LevelDebug) {
			log = slog.New(slog.DiscardHandler)
		}
		report(doctor.SelfTest(ctx, func(ctx context.Context, use func(*app.App) error) error { return c.withScratchBerth(ctx, log, use) }))
	}

	if problems > 0 {
		return fmt.Errorf("problems found: %d", problems)
	}
	fmt.Println("\nAll is well.")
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

func (c doctorCommand) examine(ctx context.Context, driver *local.Driver, report func(doctor.Check)) error {
	in, err := c.open(ctx)
	if err != nil {
		report(doctor.Check{Name: "Database", Findings: []doctor.Finding{{Problem: "It cannot be opened: " + err.Error()}}})
		return nil
	}
	defer in.Close()
	return (&doctor.Doctor{Installation: in, Driver: driver}).Examine(ctx, c.Repair, report)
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
