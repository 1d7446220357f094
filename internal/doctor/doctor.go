// Package doctor finds what is wrong with an Installation and the place where its Agents run.
//
// Each check only looks, so it is safe beside a running server. A finding may
// carry a repair, which is offered only for what Berth provably owns, and runs
// only while no server can start.
package doctor

import (
	"context"
	"errors"
	"slices"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/installation"
)

// Check is one part of the examination, and its result.
type Check struct {
	Name string
	// Seen says what was looked at.
	Seen     string
	Findings []Finding
	// Skipped says what was not looked at, and why.
	Skipped string
}

// Finding is one thing that is wrong.
type Finding struct {
	Problem string
	// Fix says what a person can do. For a finding that has a repair, it says what that does.
	Fix      string
	Repaired bool

	repair func(context.Context) error
}

// Repairable reports whether Berth can put it right by itself.
func (f Finding) Repairable() bool { return f.repair != nil && !f.Repaired }

// Problems counts the findings that still stand.
func (c Check) Problems() int {
	return len(slices.DeleteFunc(slices.Clone(c.Findings), func(f Finding) bool { return f.Repaired }))
}

// ErrServing refuses a repair that could race with a server.
var ErrServing = errors.New("a Berth is serving this data directory, so nothing was repaired; stop it first, or leave out --repair")

// Doctor examines one open data directory.
type Doctor struct {
	Installation *installation.Installation
	Driver       compute.Surveyor
	// Retention is how long what a repair puts in the trash stays there.
	Retention time.Duration

	db *db.DB
	// served means that a server runs, whose work in progress is no fault.
	served bool
}

type examination struct {
	name string
	look func(context.Context) (seen string, found []Finding, err error)
	// moves means that a server can change what it compares as it looks.
	moves bool
	// skipped says what look leaves out, which is everything if look is nil.
	skipped string
}

// Examine reports each check of the data directory as it ends.
func (d *Doctor) Examine(ctx context.Context, repair bool, report func(Check)) error {
	release, err := d.Installation.Claim()
	d.db, d.served = d.Installation.DB, err != nil
	switch {
	case d.served && repair:
		return ErrServing
	case repair:
		defer func() { _ = release() }() // The lock goes with the process in any case.
	case !d.served:
		if err := release(); err != nil {
			return err
		}
	}

	database := d.run(ctx, examination{name: "Database", look: d.database})
	report(database)
	worktrees, permissions := d.ofFiles()
	// Processes go before the storage that they work in.
	for _, e := range []examination{
		{name: "Master key", look: d.masterKey},
		{name: "Processes", look: d.processes, moves: true},
		{name: "Storage", look: d.storage, moves: true},
		worktrees,
		{name: "Trash", look: d.trash, moves: true},
		{name: "Tokens and grants", look: d.grants},
		permissions,
	} {
		check := d.run(ctx, e)
		// What a damaged database lacks is no proof of an orphan.
		if repair && database.Problems() == 0 {
			check = d.mend(ctx, e, check)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		report(check)
	}
	return nil
}

// ofFiles returns the examinations that look among the Agents' files, as far as the driver can.
func (d *Doctor) ofFiles() (worktrees, permissions examination) {
	const elsewhere = "the Agents' files are not on this machine"
	worktrees, permissions = examination{name: "Worktrees", look: d.worktrees, moves: true}, examination{name: "File permissions"}
	if machine, isHere := d.Driver.(compute.Machine); isHere {
		permissions.look = func(ctx context.Context) (string, []Finding, error) { return obstacles(ctx, machine) }
	} else {
		worktrees.skipped, permissions.skipped = "cards were not compared with directories, since "+elsewhere, elsewhere
	}
	return worktrees, permissions
}

// run believes a finding about things that move only if a second look sees it
// too. Each look asks the driver and then the database, so whatever both see
// was there while the database said otherwise.
func (d *Doctor) run(ctx context.Context, e examination) Check {
	if e.look == nil {
		return Check{Name: e.name, Skipped: e.skipped}
	}
	seen, found, err := e.look(ctx)
	if err == nil && e.moves && len(found) > 0 {
		first := found
		seen, found, err = e.look(ctx)
		found = slices.DeleteFunc(found, func(f Finding) bool { return !slices.ContainsFunc(first, f.same) })
	}
	if err != nil {
		return Check{Name: e.name, Findings: []Finding{{Problem: "This check could not finish: " + explain(err)}}}
	}
	return Check{e.name, seen, found, e.skipped}
}

// mend calls a finding repaired only once a fresh look no longer sees it.
func (d *Doctor) mend(ctx context.Context, e examination, before Check) Check {
	if !slices.ContainsFunc(before.Findings, Finding.Repairable) {
		return before
	}
	var tried []Finding
	for _, f := range before.Findings {
		if !f.Repairable() {
			continue
		}
		if err := d.apply(ctx, f); err != nil {
			f.Fix, f.repair = "The repair failed: "+explain(err), nil
		}
		tried = append(tried, f)
	}
	after := d.run(ctx, e)
	for _, f := range tried {
		if i := slices.IndexFunc(after.Findings, f.same); i >= 0 {
			after.Findings[i] = f
		} else {
			f.Repaired = f.repair != nil
			after.Findings = append(after.Findings, f)
		}
	}
	return after
}

func (d *Doctor) apply(ctx context.Context, f Finding) error {
	if err := f.repair(ctx); err != nil {
		return err
	}
	return audit.Record(ctx, d.db, audit.Event{
		ActorID: access.Host.ID, ActorName: access.Host.Name, Action: "repair", Outcome: audit.Succeeded, Detail: f.Problem,
		TargetKind: string(access.KindInstallation), TargetID: access.Installation().ID, TargetName: d.Installation.Name,
	})
}

func (f Finding) same(other Finding) bool { return f.Problem == other.Problem }
