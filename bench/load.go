package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/agent"
)

const (
	staffSize = 200
	// Each team has one Namespace admin, and watches one Agent.
	teamSize = 5
	// memorySamples are taken in each fifth of the run.
	memorySamples = 12
	lastName      = "Renamed for the last time"
)

// staff is many people at work in one Berth.
type staff struct {
	server *server
	people []*browser
	end    time.Time

	mu sync.Mutex
	// took has the milliseconds of each request, by its kind.
	took map[string][]float64
}

// load fails at the first error, wrong reply or broken stream.
func (r *rig) load(ctx context.Context, length time.Duration) ([]result, error) {
	r.stopServers()
	c := &staff{server: r.berth, took: map[string][]float64{}}
	progress("Signing up %d people", staffSize)
	if err := r.berth.amend(ctx, c.signUp); err != nil {
		return nil, err
	}
	if _, err := r.berth.restart(ctx); err != nil {
		return nil, err
	}
	time.Sleep(settleTime)

	progress("Holding them for %s", length)
	var memory []float64
	c.end = time.Now().Add(length)
	streams, ctx := errgroup.WithContext(ctx)
	for _, b := range c.people {
		streams.Go(func() error { return b.watchUntil(ctx, lastName) })
	}
	streams.Go(func() (err error) {
		workers, working := errgroup.WithContext(ctx)
		for _, b := range c.people {
			workers.Go(func() error { return b.work(working) })
		}
		workers.Go(func() error {
			memory, err = r.berth.memoryEvery(working, length/(5*memorySamples), 5*memorySamples)
			return err
		})
		if err := workers.Wait(); err != nil {
			return err
		}
		return c.renameWatched(ctx)
	})
	if err := streams.Wait(); err != nil {
		return nil, err
	}
	return append(c.latencies(), flatness(memory)), nil
}

func (c *staff) signUp(ctx context.Context, s *seeder) error {
	for n := range staffSize {
		role := access.Member
		if n%teamSize == 0 {
			role = access.NamespaceAdmin
		}
		p, err := s.invite(ctx, account.Invitation{Email: fmt.Sprintf("person%d@example.com", n), RoleID: role, NamespaceID: s.namespaceID})
		if err != nil {
			return err
		}
		b := newBrowser(c, p, n, s.agentIDs[n/teamSize])
		c.people = append(c.people, b)
		watched, err := s.Agents.Load(ctx, b.watchedID)
		if err != nil {
			return err
		}
		if err := errors.Join(
			s.Access.Bind(ctx, p.ID, access.SecretUser, access.Secret(s.namespaceID, watched.HarnessAuth.SecretID())),
			s.Access.Bind(ctx, p.ID, access.Owner, access.Agent(s.namespaceID, b.watchedID)),
			s.Access.Bind(ctx, p.ID, access.SecretUser, access.Secret(s.namespaceID, s.sharedSecretID)),
		); err != nil {
			return err
		}
	}
	return nil
}

// renameWatched makes the change that every stream must still be there to show.
func (c *staff) renameWatched(ctx context.Context) error {
	for team := range slices.Chunk(c.people, teamSize) {
		id := team[0].watchedID
		if _, err := call[agent.Agent](ctx, c.server, http.MethodPatch, "/agents/"+id, map[string]string{"name": lastName + " " + id}); err != nil {
			return err
		}
	}
	return nil
}

func (c *staff) record(kind string, began time.Time) {
	took := milliseconds(time.Since(began))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.took[kind] = append(c.took[kind], took)
}

// latencies sets each 99th percentile beside its median.
func (c *staff) latencies() (results []result) {
	var all []float64
	for _, kind := range slices.Sorted(maps.Keys(c.took)) {
		results = append(results, tail(kind, c.took[kind]))
		all = append(all, c.took[kind]...)
	}
	overall := tail("all requests", all)
	overall.target, overall.holds = "at most 10×", overall.berth <= 10*overall.baseline
	return append(results, overall)
}

func tail(kind string, took []float64) result {
	return result{what: fmt.Sprintf("Load, p99 and median: %s (%d)", kind, len(took)), unit: "ms", berth: percentile(took, 99), baseline: median(took)}
}

// flatness leaves the first fifth for the heap and the caches to fill.
func flatness(memory []float64) result {
	second, last := median(memory[memorySamples:2*memorySamples]), median(memory[4*memorySamples:])
	return result{"Load: memory, last fifth and second", "MB", last, second, "at most 1.1×", last <= 1.1*second}
}
