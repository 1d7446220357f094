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
	"text/tabwriter"
	"time"

	"berth/internal/compute/kubernetes/clustertest"
)

const groups = "pages,scale,deploys,git,deletion,kubernetes"

func main() {
	berth := flag.String("berth", "bin/berth", "the binary to measure")
	bareDir := flag.String("bare", "", "be the baseline server, for the replies in this directory")
	only := flag.String("only", "", "measure these groups, with commas between: "+groups)
	listen := flag.String("listen", "", "the baseline server's address")
	pods := flag.Int("pods", 1000, "how many Agents the kubernetes group deploys, after a tenth as many")
	rest := flag.Duration("rest", 2*time.Minute, "how long the kubernetes group leaves them alone; the default spans the driver's sweep")
	flag.Parse()

	var err error
	if *bareDir != "" {
		err = serveBare(*bareDir, *listen)
	} else {
		err = run(*berth, *only, clusterPlan{*berth, *pods, *rest})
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

func run(binary, only string, onCluster clusterPlan) error {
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

	results, err := measureLocal(ctx, binary, chosen)
	if err != nil {
		return err
	}
	if slices.Contains(chosen, "kubernetes") {
		measured, err := onCluster.measure(ctx)
		if err != nil {
			return err
		}
		results = append(results, measured...)
	}
	return report(results)
}

// measureLocal takes the chosen groups that share the rig.
func measureLocal(ctx context.Context, binary string, chosen []string) (results []result, err error) {
	if slices.Equal(chosen, []string{"kubernetes"}) {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "berth-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	progress("Storing %d Agents and %d Secrets", largeFleet, largeFleet)
	r, err := newRig(ctx, binary, dir)
	if err != nil {
		return nil, err
	}
	defer r.stopServers()

	for _, group := range []struct {
		name    string
		measure func(context.Context) ([]result, error)
	}{{"pages", r.pagesAll}, {"scale", r.scaleAll}, {"deploys", r.deployAll}, {"git", r.gitProxy}, {"deletion", r.deletionAll}} {
		if !slices.Contains(chosen, group.name) {
			continue
		}
		measured, err := group.measure(ctx)
		if err != nil {
			return nil, err
		}
		results = append(results, measured...)
	}
	return results, nil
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
