package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"berth/internal/configuration"
	"berth/internal/draft"
	"berth/templates/agents"
	"berth/templates/audit"
	"berth/templates/create"
)

// How much more a job may take at ten times the size.
const (
	flat   = 1.5
	linear = 12
)

// sized is a Berth that holds one large thing of each kind.
type sized struct {
	*server
	bulk
	plugins visit
}

// job is a request whose cost may depend on the size of something.
type job struct {
	what    string
	growth  float64
	samples int
	request func(s *sized, n int) []byte
	// mark is in the reply if the work was done.
	mark string
}

// jobs ends with those that add to the audit trail.
var jobs = []job{
	{"Log: its tab", flat, 41, reading("/agents/{plain}/logs"), lastLine},
	{"Chat: its tab", flat, 41, reading("/agents/{plain}/chat"), lastLine},
	{"Audit trail: a page", flat, 41, reading(audit.Path), auditedName},
	{"Audit trail: an Agent's recent changes", flat, 41, reading("/agents/{plain}"), agents.OverviewID},
	{"Audit trail: search, none match", linear, 5, reading(audit.Path + "?q=zq"), "zq"},
	{"Audit trail: export", linear, 3, reading(audit.ExportPath), auditedName},
	{"Plugin list: search", linear, 41, func(s *sized, n int) []byte { return s.plugins.request(searchingPlugins(n % 2)) }, " of 100<"},
	{"Configuration: save through the API", linear, 15, savingConfiguration, "setting0"},
	{"Configuration: its tab", linear, 15, reading("/agents/{large}/configuration"), "setting0"},
	{"Configuration: keystroke in the form", linear, 15, typingConfiguration(""), "setting0"},
	{"Configuration: Create Agent", linear, 9, typingConfiguration(create.Create), ""}, // A refusal has the status 422.
}

func reading(path string) func(*sized, int) []byte {
	return func(s *sized, _ int) []byte { return s.admin.get(s.page(s.ids.Replace(path)), "") }
}

// edited differs each time, so that no request can reuse the work of the one before.
func (s *sized) edited(n int) string {
	return strings.Replace(s.values, "setting0", "setting0-"+strconv.Itoa(n), 1)
}

func savingConfiguration(s *sized, n int) []byte {
	return s.apiRequest(http.MethodPost, "/configurations", fmt.Appendf(nil, `{"kind":%q,"values":%s}`, configuration.KindAgent, s.edited(n)))
}

func typingConfiguration(button create.Button) func(*sized, int) []byte {
	return func(s *sized, n int) []byte {
		form := s.filledForm("Large " + strconv.Itoa(n))
		form.Set(string(draft.FieldJSON), s.edited(n))
		form.Set(create.ButtonInput, string(button))
		return s.admin.post(s.newDraft(), form)
	}
}

// measureSizes compares two Berths, of which one holds ten times as much.
func measureSizes(ctx context.Context, binary, dir string) (results []result, err error) {
	progress("Storing things of the usual size, and of ten times that")
	var sides [2]*sized
	for i, times := range []int{10, 1} {
		catalogue := httptest.NewServer(listPlugins(times * usualPlugins))
		defer catalogue.Close()
		if sides[i], err = newSized(ctx, binary, filepath.Join(dir, fmt.Sprint("size", times)), times, catalogue.URL); err != nil {
			return nil, err
		}
		defer sides[i].stop()
		if _, err := sides[i].restart(ctx); err != nil {
			return nil, err
		}
		if sides[i].plugins = sides[i].loadPlugins(ctx, times*usualPlugins); sides[i].plugins.err != nil {
			return nil, sides[i].plugins.err
		}
	}
	time.Sleep(settleTime)
	for _, j := range jobs {
		measured, err := j.compare(ctx, sides[0], sides[1])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", j.what, err)
		}
		progress("Measured: %s", j.what)
		results = append(results, measured...)
	}
	return results, nil
}

func newSized(ctx context.Context, binary, dataDir string, times int, catalogueURL string) (*sized, error) {
	s := &sized{}
	f, err := seed(ctx, dataDir, func(ctx context.Context, seeder *seeder) (err error) {
		s.bulk, err = seeder.addBulk(ctx, times)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.server, err = newServer(ctx, binary, f, "--chatgpt-url", catalogueURL, "--chatgpt-auth-url", catalogueURL)
	return s, err
}

// compare gives the job's time, and what it allocates.
func (j job) compare(ctx context.Context, large, usual *sized) ([]result, error) {
	largeBefore, usualBefore, err := interleave(1, allocatedBy(ctx), large, usual)
	if err != nil {
		return nil, err
	}
	sent := map[*sized]int{}
	slow, quick, err := interleave(j.samples, func(s *sized) (float64, error) {
		sent[s]++
		return j.time(ctx, s, j.request(s, sent[s]))
	}, large, usual)
	if err != nil {
		return nil, err
	}
	largeAfter, usualAfter, err := interleave(1, allocatedBy(ctx), large, usual)
	more, less := (largeAfter-largeBefore)/float64(j.samples), (usualAfter-usualBefore)/float64(j.samples)
	target := fmt.Sprintf("at most %g×", j.growth)
	return []result{
		{"Tenfold " + j.what, "ms", slow, quick, target, slow <= j.growth*quick},
		{"  and what it allocates", "KB", more, less, target, more <= j.growth*less},
	}, err
}

func (j job) time(ctx context.Context, s *sized, request []byte) (float64, error) {
	var reply bytes.Buffer
	began := time.Now()
	err := fetch(ctx, s.address, request, &reply)
	took := milliseconds(time.Since(began))
	if err == nil && !bytes.Contains(reply.Bytes(), []byte(j.mark)) {
		err = fmt.Errorf("the reply lacks %q", j.mark)
	}
	return took, err
}

var allocatedMetric = regexp.MustCompile(`(?m)^go_memstats_alloc_bytes_total (.+)$`)

// allocatedBy reads the kilobytes that a server has taken from Go's heap since it started.
func allocatedBy(ctx context.Context) func(*sized) (float64, error) {
	return func(s *sized) (float64, error) {
		var metrics bytes.Buffer
		if err := fetch(ctx, s.address, s.admin.get("/metrics", ""), &metrics); err != nil {
			return 0, err
		}
		found := allocatedMetric.FindSubmatch(metrics.Bytes())
		if found == nil {
			return 0, errors.New("the metrics do not say what was allocated")
		}
		total, err := strconv.ParseFloat(string(found[1]), 64)
		return total / 1000, err
	}
}
