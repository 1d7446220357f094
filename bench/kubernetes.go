package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"berth/internal/agent"
	"berth/internal/compute/kubernetes/clustertest"
)

const (
	// statusInterval is long, since each look takes from the cores that are being timed.
	statusInterval = 100 * time.Millisecond
	// renewals allows for the driver's three watches, each of which ends every few
	// minutes and may need a list to begin again.
	renewals = 10
)

// clusterPlan says how the kubernetes group is measured.
type clusterPlan struct {
	binary string
	// agents is the size of the larger fleet. The smaller has a tenth.
	agents int
	rest   time.Duration
}

// clusterFigures are those of one fleet.
type clusterFigures struct {
	agents                    float64
	deploy, rest, restart     phase
	peakMemory, restingMemory float64
	processorSeconds          float64
}

// phase is how long something took, and how many API requests Berth made in it.
type phase struct{ seconds, requests float64 }

// measure compares two fleets, one after the other.
func (p clusterPlan) measure(ctx context.Context) ([]result, error) {
	small, err := p.measureFleet(ctx, p.agents/10)
	if err != nil {
		return nil, err
	}
	large, err := p.measureFleet(ctx, p.agents)
	if err != nil {
		return nil, err
	}
	compare := func(what, unit string, ours, theirs float64) result {
		return result{what: fmt.Sprintf("Kubernetes, %.0f against %.0f: %s", large.agents, small.agents, what), unit: unit, berth: ours, baseline: theirs}
	}
	deploy := compare("deploy all", "s", large.deploy.seconds, small.deploy.seconds)
	deploy.target, deploy.holds = "at most 12×", deploy.berth <= 12*deploy.baseline
	rest := compare("API requests at rest", "", large.rest.requests, small.rest.requests)
	rest.target, rest.holds = fmt.Sprintf("at most %d more", renewals), rest.berth <= rest.baseline+renewals
	return []result{
		deploy,
		compare("API requests to deploy", "", large.deploy.requests, small.deploy.requests),
		compare("those for each Agent", "", large.deploy.requests/large.agents, small.deploy.requests/small.agents),
		rest,
		compare("peak memory", "MB", large.peakMemory, small.peakMemory),
		compare("memory at rest", "MB", large.restingMemory, small.restingMemory),
		compare("processor time", "s", large.processorSeconds, small.processorSeconds),
		compare("restart", "s", large.restart.seconds, small.restart.seconds),
		compare("API requests to restart", "", large.restart.requests, small.restart.requests),
	}, nil
}

// measureFleet gives the fleet a control plane and a Berth of its own.
func (p clusterPlan) measureFleet(ctx context.Context, size int) (clusterFigures, error) {
	progress("Starting Kubernetes for %d Agents", size)
	dir, err := os.MkdirTemp("", "berth-bench-")
	if err != nil {
		return clusterFigures{}, err
	}
	defer os.RemoveAll(dir)
	cluster, err := clustertest.Start(ctx, filepath.Join(dir, "cluster"))
	if err != nil {
		return clusterFigures{}, err
	}
	defer cluster.Stop()
	tenant, err := cluster.Install(ctx, "bench")
	if err != nil {
		return clusterFigures{}, err
	}
	f, seedErr := seed(ctx, filepath.Join(dir, "data"), func(ctx context.Context, s *seeder) error { return s.addEchoAgents(ctx, size) })
	berth, berthErr := newServer(ctx, p.binary, f,
		"--compute", "kubernetes", "--kubeconfig", tenant.Kubeconfig, "--kubernetes-namespace", tenant.Namespace,
		"--kubernetes-image", "berth.invalid/runtime", "--agent-url", "http://berth.invalid:8700", "--max-running-agents", strconv.Itoa(size))
	if err := errors.Join(seedErr, berthErr, tenant.SimulateNode(ctx)); err != nil {
		return clusterFigures{}, err
	}
	defer berth.stop()
	return clusterBerth{berth, tenant}.measure(ctx, p.rest)
}

// clusterBerth is a Berth whose Agents run on Kubernetes.
type clusterBerth struct {
	*server
	tenant clustertest.Tenant
}

func (b clusterBerth) measure(ctx context.Context, rest time.Duration) (f clusterFigures, err error) {
	f.agents = float64(len(b.echoIDs))
	if _, err := b.restart(ctx); err != nil {
		return f, err
	}
	time.Sleep(settleTime)
	_, f.peakMemory, err = b.memoryDuring(ctx, time.Second, func() (err error) {
		f.deploy, err = b.phase(ctx, "deploy", b.deployFleet)
		return err
	})
	if err != nil {
		return f, err
	}
	f.rest, err = b.phase(ctx, "rest", func(ctx context.Context) error { return pause(ctx, rest) })
	if err != nil {
		return f, err
	}
	if f.restingMemory, err = b.memory(ctx); err != nil {
		return f, err
	}

	first := b.process
	b.stop()
	f.processorSeconds = (first.ProcessState.UserTime() + first.ProcessState.SystemTime()).Seconds()
	f.restart, err = b.phase(ctx, "restart", func(ctx context.Context) error {
		if _, err := b.restart(ctx); err != nil {
			return err
		}
		return b.awaitRunning(ctx)
	})
	return f, err
}

// phase times work. It also counts the requests that closely follow, since they are work's doing.
func (b clusterBerth) phase(ctx context.Context, name string, work func(context.Context) error) (phase, error) {
	before, err := b.tenant.Requests()
	if err != nil {
		return phase{}, err
	}
	began := time.Now()
	if err := work(ctx); err != nil {
		return phase{}, fmt.Errorf("%s of %d Agents: %w", name, len(b.echoIDs), err)
	}
	seconds := time.Since(began).Seconds()
	time.Sleep(settleTime)
	after, err := b.tenant.Requests()
	made := after.Since(before)
	progress("Measured: %s of %d Agents: %.1f s, with the requests %v", name, len(b.echoIDs), seconds, made)
	return phase{seconds, float64(made.Total())}, err
}

func (s *server) deployFleet(ctx context.Context) error {
	for _, id := range s.echoIDs {
		if _, err := call[struct{}](ctx, s, http.MethodPost, "/agents/"+id+"/deploy", nil); err != nil {
			return err
		}
	}
	return s.awaitRunning(ctx)
}

// awaitRunning stays on each page of the list until all of it is Running, so that a
// look costs the same in a fleet of any size.
func (s *server) awaitRunning(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout+time.Duration(len(s.echoIDs))*time.Second)
	defer cancel()
	for running, cursor := 0, ""; running < len(s.echoIDs); {
		page, err := callForReply[[]agent.Agent](ctx, s, http.MethodGet, "/agents?cursor="+cursor, nil)
		if err != nil {
			return err
		}
		switch late, isLate := firstNotRunning(page.Data); {
		case !isLate && page.Meta.NextCursor == "" && running+len(page.Data) != len(s.echoIDs):
			return fmt.Errorf("the list has %d Agents", running+len(page.Data))
		case !isLate:
			running, cursor = running+len(page.Data), page.Meta.NextCursor
		case late.Settled() || pause(ctx, statusInterval) != nil:
			return fmt.Errorf("%s is %s: %s", late.Name, late.Runtime.Status.Label(), cmp.Or(late.Runtime.Reason, "no reason is given"))
		}
	}
	return nil
}

func firstNotRunning(agents []agent.Agent) (agent.Agent, bool) {
	for _, a := range agents {
		if a.Runtime.Status != agent.Running {
			return a, true
		}
	}
	return agent.Agent{}, false
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
