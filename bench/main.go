// Bench measures a built Berth against its performance budgets, each beside a
// baseline taken in the same run. It exits with status 1 if one is missed.
// docs/performance.md describes the method.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"berth/internal/compute/kubernetes/clustertest"
)

const groups = "pages,scale,deploys,git,deletion,load,sizes,limits,kubernetes"

func main() {
	berth := flag.String("berth", "bin/berth", "the binary to measure")
	bareDir := flag.String("bare", "", "be the baseline server, for the replies in this directory")
	only := flag.String("only", "", "measure these groups, with commas between: "+groups)
	listen := flag.String("listen", "", "the baseline server's address")
	pods := flag.Int("pods", 1000, "how many Agents the kubernetes group deploys, after a tenth as many")
	rest := flag.Duration("rest", 2*time.Minute, "how long the kubernetes group leaves them alone; the default spans the driver's sweep")
	hold := flag.Duration("hold", 5*time.Minute, "how long the load group keeps its people at work")
	flag.Parse()

	var err error
	if *bareDir != "" {
		err = serveBare(*bareDir, *listen)
	} else {
		err = run(*berth, *only, *hold, clusterPlan{*berth, *pods, *rest})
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

func run(binary, only string, hold time.Duration, onCluster clusterPlan) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	chosen := strings.Split(cmp.Or(only, groups), ",")
	for _, name := range chosen {
		if !slices.Contains(strings.Split(groups, ","), name) {
			return fmt.Errorf("-only names %q, which is not among %s", name, groups)
		}
	}
	if onCluster.agents < 10 || onCluster.agents > clustertest.SimulatedPods || onCluster.agents%10 != 0 {
		return fmt.Errorf("-pods must be a multiple of 10, from 10 to %d", clustertest.SimulatedPods)
	}

	if hold < 10*time.Second {
		return errors.New("-hold must be 10s or more")
	}
	dir, err := os.MkdirTemp("", "berth-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	// The groups that need the rig share one, since it takes long to fill.
	fleets := sync.OnceValues(func() (*rig, error) {
		progress("Storing %d Agents and %d Secrets", largeFleet, largeFleet)
		return newRig(ctx, binary, dir)
	})
	onRig := func(measure func(*rig, context.Context) ([]result, error)) group {
		return func(ctx context.Context) ([]result, error) {
			r, err := fleets()
			if err != nil {
				return nil, err
			}
			defer r.stopServers()
			return measure(r, ctx)
		}
	}
	return measureGroups(ctx, chosen, map[string]group{
		"pages":      onRig((*rig).pagesAll),
		"scale":      onRig((*rig).scaleAll),
		"deploys":    onRig((*rig).deployAll),
		"git":        onRig((*rig).gitProxy),
		"deletion":   onRig((*rig).deletionAll),
		"load":       onRig(func(r *rig, ctx context.Context) ([]result, error) { return r.load(ctx, hold) }),
		"sizes":      func(ctx context.Context) ([]result, error) { return measureSizes(ctx, binary, dir) },
		"limits":     func(ctx context.Context) ([]result, error) { return measureLimits(ctx, binary, dir) },
		"kubernetes": onCluster.measure,
	})
}

// group takes the figures for several lines of the report.
type group func(context.Context) ([]result, error)

// measureGroups goes on after one that fails, so that a long run is not lost.
func measureGroups(ctx context.Context, chosen []string, byName map[string]group) (failed error) {
	var results []result
	for name := range strings.SplitSeq(groups, ",") {
		if !slices.Contains(chosen, name) || ctx.Err() != nil {
			continue
		}
		measured, err := byName[name](ctx)
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("%s: %w", name, err))
			continue
		}
		results = append(results, measured...)
	}
	return errors.Join(report(results), failed, ctx.Err())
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
		var ratio string
		if r.baseline != 0 {
			ratio = fmt.Sprintf("%.2f×", r.berth/r.baseline)
		}
		fmt.Fprintf(table, "%s\t%s %s\t%s %s\t%s\t%s\t%s\n", r.what, figure(r.berth), r.unit, figure(r.baseline), r.unit, ratio, r.target, verdict)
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
