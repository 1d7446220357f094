package metrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"berth/internal/db"
)

var (
	agents    = prometheus.NewDesc("berth_agents", "Agents, by status.", []string{"status"}, nil)
	deploys   = prometheus.NewDesc("berth_deploys_total", "Deploys that have ended, by outcome.", []string{"outcome"}, nil)
	deletions = prometheus.NewDesc("berth_deletion_failures_total", "Attempts to delete something that could not finish.", []string{"kind"}, nil)
	jobs      = prometheus.NewDesc("berth_jobs", "Background jobs that have not succeeded, by state.", []string{"state"}, nil)
)

// tallied says which metric each row of the tallies table is.
var tallied = map[string]struct {
	desc  *prometheus.Desc
	label string
}{
	"deploy succeeded":         {deploys, "succeeded"},
	"deploy failed":            {deploys, "failed"},
	"agent deletion failed":    {deletions, "agent"},
	"worktree deletion failed": {deletions, "worktree"},
	"purge failed":             {deletions, "purge"},
}

// state is what one scrape has read.
type state []prometheus.Metric

func (s *state) add(desc *prometheus.Desc, kind prometheus.ValueType, value int, label string) {
	*s = append(*s, prometheus.MustNewConstMetric(desc, kind, float64(value), label))
}

// Describe implements [prometheus.Collector].
func (s state) Describe(to chan<- *prometheus.Desc) { prometheus.DescribeByCollect(s, to) }

// Collect implements [prometheus.Collector].
func (s state) Collect(to chan<- prometheus.Metric) {
	for _, metric := range s {
		to <- metric
	}
}

func (s *Service) readAgents(ctx context.Context, into *state) error {
	census, err := s.agents.Census(ctx)
	for status, count := range census {
		into.add(agents, prometheus.GaugeValue, count, string(status))
	}
	return err
}

func (s *Service) readTallies(ctx context.Context, into *state) error {
	totals, err := s.counts(ctx, `SELECT json_group_object(name, total) FROM tallies`)
	for name, as := range tallied {
		into.add(as.desc, prometheus.CounterValue, totals[name], as.label)
	}
	return err
}

func (s *Service) readJobs(ctx context.Context, into *state) error {
	// A job that is to be tried again soon is "available" too.
	counts, err := s.counts(ctx, `
		SELECT json_object(
			'waiting',   count(*) FILTER (WHERE state IN ('available', 'scheduled') AND attempt = 0),
			'running',   count(*) FILTER (WHERE state = 'running'),
			'retrying',  count(*) FILTER (WHERE state IN ('available', 'scheduled', 'retryable') AND attempt > 0),
			'abandoned', count(*) FILTER (WHERE state = 'discarded'))
		FROM river_job WHERE state IN ('available', 'scheduled', 'running', 'retryable', 'discarded')`)
	for name, count := range counts {
		into.add(jobs, prometheus.GaugeValue, count, name)
	}
	return err
}

// counts runs a query whose result is one JSON object of numbers.
func (s *Service) counts(ctx context.Context, query string) (map[string]int, error) {
	return db.Get(ctx, s.db, nil, func(row db.Row) (counts map[string]int, err error) {
		err = row.Scan(db.JSON(&counts))
		return counts, err
	}, query)
}
