// Package metrics tells Prometheus how an Installation is doing.
//
// Only requests are counted as they happen. The rest is read from the database
// and the Compute Driver at each scrape, so no other package knows of metrics.
// No label holds a name, an ID or anything else that a caller can choose.
package metrics

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/version"
)

// Service keeps one server's metrics.
type Service struct {
	db     *db.DB
	access *access.Control
	agents *agent.Service

	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

// New returns a Service that has counted nothing.
func New(database *db.DB, control *access.Control, agents *agent.Service) *Service {
	s := &Service{
		db: database, access: control, agents: agents, registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "berth_http_requests_total", Help: "Requests answered, by the pattern of their route.",
		}, []string{"method", "route", "code"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "berth_http_request_duration_seconds", Help: "Time to answer a request. Live streams are left out.",
			Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 10, 60},
		}, []string{"method", "route"}),
	}
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "berth_build_info", Help: "Always 1, with Berth's version.", ConstLabels: prometheus.Labels{"version": version.String()},
	})
	build.Set(1)
	s.registry.MustRegister(s.requests, s.durations, build,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return s
}

// Request is one that has been answered.
type Request struct {
	Method string
	// Route is the pattern that matched, if one did.
	Route  string
	Status int
	Took   time.Duration
	// IsStream means that it lasted for as long as someone watched.
	IsStream bool
}

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodHead}

// Count records a request.
func (s *Service) Count(r Request) {
	if !slices.Contains(methods, r.Method) {
		r.Method, r.Route = "other", ""
	}
	if r.Route == "" {
		r.Route = "none"
	}
	s.requests.WithLabelValues(r.Method, r.Route, strconv.Itoa(r.Status)).Inc()
	if !r.IsStream {
		s.durations.WithLabelValues(r.Method, r.Route).Observe(r.Took.Seconds())
	}
}

// Read returns the metrics to an actor who may read the Installation.
func (s *Service) Read(ctx context.Context, actor access.Actor) (prometheus.Gatherer, error) {
	if err := s.access.Require(ctx, actor, access.Read, access.Installation()); err != nil {
		return nil, err
	}
	var now state
	for _, read := range []func(context.Context, *state) error{s.readAgents, s.readTallies, s.readJobs} {
		if err := read(ctx, &now); err != nil {
			return nil, err
		}
	}
	scrape := prometheus.NewRegistry()
	return prometheus.Gatherers{s.registry, scrape}, scrape.Register(now)
}
