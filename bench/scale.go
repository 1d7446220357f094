package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"berth/internal/draft"
	"berth/templates/create"
)

// createSamples is few, because each one adds an Agent to the small fleet.
const createSamples = 41

// task is something that must take hardly longer in the large fleet than in the small one.
type task struct {
	what    string
	samples int
	request func(f fleet, n int) []byte
	// The reply has mark count times in both fleets, which shows that they did the same work.
	mark  string
	count int
}

const (
	agentRow   = `href="/console/agents/agt_`
	secretRow  = `href="/console/secrets/sec_`
	deniedMark = "Not shared with you"
)

func member(f fleet) person { return f.member }
func guest(f fleet) person  { return f.guest }

// tasks ends with the one that changes the fleets.
var tasks = []task{
	{"Member: Agent list", samples, listing(member, "agents", ""), agentRow, 25},
	{"Member: search, a third match", samples, listing(member, "agents", "support"), agentRow, 25},
	{"Member: search, one matches", samples, listing(member, "agents", "support 09800"), agentRow, 1},
	{"Member: search, none match", samples, listing(member, "agents", "zq"), agentRow, 0},
	{"Member: Secret picker", samples, picking(""), deniedMark, 20},
	{"Member: Secret picker, searched", samples, picking("support"), deniedMark, 20},
	{"Single bindings: Agent list", samples, listing(guest, "agents", ""), agentRow, 25},
	{"Single bindings: search", samples, listing(guest, "agents", "support"), agentRow, 10},
	{"Single bindings: Secret list", samples, listing(guest, "secrets", ""), secretRow, 25},
	{"Member: create", createSamples, creating, "Hx-Redirect: /console/agents/agt_", 1},
}

func listing(who func(fleet) person, list, search string) func(fleet, int) []byte {
	return func(f fleet, _ int) []byte {
		return who(f).get("/console/"+list+"?namespace="+f.namespaceID+"&q="+url.QueryEscape(search), "")
	}
}

// picking edits nothing, so that no write hides the time of the picker's queries.
func picking(search string) func(fleet, int) []byte {
	return func(f fleet, _ int) []byte {
		return f.member.post(f.newDraft(), url.Values{create.SearchInput(draft.FieldSecret): {search}})
	}
}

func creating(f fleet, n int) []byte {
	form := f.filledForm(teams[n%len(teams)] + " helper " + strconv.Itoa(n))
	form.Set(create.ButtonInput, string(create.Create))
	return f.member.post(f.newDraft(), form)
}

func (r *rig) scaleAll(ctx context.Context) ([]result, error) {
	if err := r.startFleets(ctx); err != nil {
		return nil, err
	}
	measurements := make([]measurement, len(tasks))
	for i, t := range tasks {
		measurements[i] = r.scale(t)
	}
	return measureAll(ctx, measurements...)
}

// scale takes turns request by request.
func (r *rig) scale(t task) measurement {
	return func(ctx context.Context) (result, error) {
		n := 0
		large, small, err := interleave(t.samples, func(s *server) (float64, error) {
			n++
			return t.time(ctx, s, n)
		}, r.berth, r.small)
		return result{t.what, "ms", large, small, "at most 1.5×", large <= 1.5*small}, err
	}
}

// time commits something first, so that no query is answered with an earlier result.
func (t task) time(ctx context.Context, s *server, n int) (float64, error) {
	conn, err := connect(ctx, s.address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if err := conn.exchange(s.keystroke(n), io.Discard); err != nil {
		return 0, err
	}
	var reply bytes.Buffer
	conn.replies.Reset(io.TeeReader(conn, &reply))
	request, began := t.request(s.fleet, n), time.Now()
	err = conn.exchange(request, io.Discard)
	took := time.Since(began)
	if found := strings.Count(reply.String(), t.mark); err == nil && found != t.count {
		err = fmt.Errorf("%s: the reply has %q %d times, not %d", t.what, t.mark, found, t.count)
	}
	return milliseconds(took), err
}
