package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"berth/internal/compute/local"
	"berth/internal/doctor"
	"berth/internal/installation"
)

type doctorCommand struct {
	dataFlags
	cacheFlags
	retentionFlags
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
	host, err := c.examine(ctx, &checks)
	if err != nil {
		return err
	}
	cache, err := c.cache()
	if err != nil {
		return err
	}
	tools := doctor.Tools(ctx, cache)
	checks.report(tools)
	if err := host.try(ctx, log, tools, checks.report); err != nil {
		return err
	}
	return checks.conclude()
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

// examine checks the Installation against its own driver, and returns where that puts Agents.
func (c doctorCommand) examine(ctx context.Context, checks *tally) (agentHost, error) {
	in, err := c.open(ctx)
	if err != nil {
		checks.report(doctor.Check{Name: "Database", Findings: []doctor.Finding{{Problem: "It cannot be opened: " + err.Error()}}})
		checks.report(doctor.Check{Name: "The Installation's other checks", Skipped: "they need the database"})
		return c.hostOf(c.Compute), nil
	}
	defer in.Close()
	host := c.hostOf(in.Venue.Driver)
	driver, err := host.surveyor(in)
	if err != nil {
		return nil, err
	}
	examiner := &doctor.Doctor{Installation: in, Driver: driver, Retention: time.Duration(c.TrashRetention)}
	err = examiner.Examine(ctx, c.Repair, checks.report)
	return host, errors.Join(err, driver.Close(ctx))
}
