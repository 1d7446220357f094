// Bench measures a built Berth against its performance budgets, each beside a
// baseline taken in the same run. It exits with status 1 if one is missed.
// docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"text/tabwriter"
)

func main() {
	berth := flag.String("berth", "bin/berth", "the binary to measure")
	bareDir := flag.String("bare", "", "be the baseline server, for the replies in this directory")
	only := flag.String("only", "", "measure these groups, with commas between: pages, scale, deploys, git, deletion")
	listen := flag.String("listen", "", "the baseline server's address")
	flag.Parse()

	var err error
	if *bareDir != "" {
		err = serveBare(*bareDir, *listen)
	} else {
		err = run(*berth, *only)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// result is one line of the report.
type result struct {
	what, unit      string
	berth, baseline float64
	target          string
	holds           bool
}

func run(binary, only string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "berth-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	progress("Storing %d Agents and %d Secrets", largeFleet, largeFleet)
	r, err := newRig(ctx, binary, dir)
	if err != nil {
		return err
	}
	defer r.stopServers()

	var results []result
	for _, group := range []struct {
		name    string
		measure func(context.Context) ([]result, error)
	}{{"pages", r.pagesAll}, {"scale", r.scaleAll}, {"deploys", r.deployAll}, {"git", r.gitProxy}, {"deletion", r.deletionAll}} {
		if only != "" && !slices.Contains(strings.Split(only, ","), group.name) {
			continue
		}
		measured, err := group.measure(ctx)
		if err != nil {
			return err
		}
		results = append(results, measured...)
	}
	if len(results) == 0 {
		return errors.New("-only must name pages, scale, deploys, git or deletion")
	}
	return report(results)
}

func (r *rig) pagesAll(ctx context.Context) ([]result, error) {
	pages, err := measureAll(ctx, r.startTime, r.idleMemory, r.pageWeight, r.formPage, r.listPage, r.partial, r.listPageAmidWrites, r.firstToken)
	if err != nil {
		return nil, err
	}
	panels, err := r.panels(ctx)
	return append(pages, panels...), err
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// measurement takes the figures for one line of the report.
type measurement func(context.Context) (result, error)

func measureAll(ctx context.Context, measurements ...measurement) (results []result, err error) {
	for _, measure := range measurements {
		measured, err := measure(ctx)
		if err != nil {
			return nil, err
		}
		progress("Measured: %s", measured.what)
		results = append(results, measured)
	}
	return results, nil
}

func report(results []result) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nBudget\tBerth\tBaseline\tRatio\tTarget\t")
	var missed error
	for _, r := range results {
		var verdict string
		if r.holds {
			verdict = "holds"
		} else if r.target != "" {
			verdict, missed = "MISSED", errors.New("a budget was missed")
		}
		fmt.Fprintf(table, "%s\t%s %s\t%s %s\t%.2f×\t%s\t%s\n", r.what, figure(r.berth), r.unit, figure(r.baseline), r.unit, r.berth/r.baseline, r.target, verdict)
	}
	return errors.Join(table.Flush(), missed)
}

// figure shows three digits or more, and no exponent.
func figure(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}
