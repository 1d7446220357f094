package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"berth/internal/draft"
	"berth/templates/agents"
	"berth/templates/create"
)

const (
	meanThinkTime = 2 * time.Second
	// keystrokeSaves is how often a form is saved before it is submitted.
	keystrokeSaves = 6
	// patience is how long a reply, or a change on a stream, may take.
	patience = 10 * time.Second
)

// errands are what people do, each with its share.
var errands = []struct {
	share int
	run   func(*browser, context.Context) error
}{
	{25, (*browser).list},
	{20, (*browser).search},
	{25, (*browser).openAgent},
	{3, (*browser).checkAttention},
	{4, (*browser).rename},
	{3, (*browser).createAgent},
}

// browser is one person with two tabs: one stays on an Agent's page, and the other runs errands.
type browser struct {
	person
	staff     *staff
	watchedID string
	random    *rand.Rand
	conn      connection
}

func newBrowser(c *staff, p person, n int, watchedID string) *browser {
	return &browser{person: p, staff: c, watchedID: watchedID, random: rand.New(rand.NewPCG(uint64(n), 0))}
}

func (b *browser) work(ctx context.Context) (err error) {
	var deck []func(*browser, context.Context) error
	for _, errand := range errands {
		for range errand.share {
			deck = append(deck, errand.run)
		}
	}
	b.think(ctx) // Berth would not wait that long for a connection's first request.
	if b.conn, err = connect(ctx, b.staff.server.address); err != nil {
		return err
	}
	defer b.conn.Close()
	for {
		if err := deck[b.random.IntN(len(deck))](b, ctx); err != nil || !b.think(ctx) {
			return err
		}
	}
}

// think waits, and reports whether the run goes on.
func (b *browser) think(ctx context.Context) bool {
	select {
	case <-time.After(time.Duration(b.random.ExpFloat64() * float64(meanThinkTime))):
		return true
	case <-time.After(time.Until(b.staff.end)):
	case <-ctx.Done():
	}
	return false
}

func (b *browser) list(context.Context) error {
	return b.request("Agent list", b.get(b.page("/agents"), ""), agentRow)
}

// search types the start of a name, of any length.
func (b *browser) search(context.Context) error {
	name := nameOf(staffSize + b.random.IntN(largeFleet-staffSize))
	return b.request("search", b.get(b.page("/agents")+"&q="+url.QueryEscape(name[:1+b.random.IntN(len(name))]), ""), agentRow)
}

// openAgent opens any Agent's page, and its stream for as long as it is read.
func (b *browser) openAgent(ctx context.Context) error {
	ids := b.staff.server.agentIDs
	id := ids[b.random.IntN(len(ids))]
	if err := b.request("Agent page", b.get(b.page("/agents/"+id), ""), agents.OverviewID); err != nil {
		return err
	}
	began := time.Now()
	opening, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stream, err := b.follow(opening, id, agents.OverviewID)
	if err != nil {
		return err
	}
	b.staff.record("its stream's first event", began)
	b.think(ctx)
	return stream.Close()
}

func (b *browser) checkAttention(context.Context) error {
	return b.request("Needs attention", b.get(b.page("/attention"), ""), `id="entries"`)
}

func (b *browser) rename(context.Context) error {
	return b.request("rename", b.post(b.page("/agents/"+b.watchedID+"/name"), url.Values{"name": {b.newName()}}), b.watchedID)
}

func (b *browser) createAgent(ctx context.Context) error {
	path, name := b.staff.server.newDraft(), b.newName()
	if err := b.request("form page", b.get(path, ""), `id="agent-form"`); err != nil {
		return err
	}
	form := b.staff.server.filledForm(name)
	for saves := 0; b.think(ctx); saves++ {
		if saves == keystrokeSaves {
			form.Set(create.ButtonInput, string(create.Create))
			return b.request("create", b.post(path, form), "/console/agents/agt_")
		}
		typed := name[:len(name)-keystrokeSaves+saves+1]
		form.Set(string(draft.FieldName), typed)
		if err := b.request("form partial", b.post(path, form), typed); err != nil {
			return err
		}
	}
	return nil
}

func (b *browser) newName() string {
	return fmt.Sprintf("%s helper %x", teams[b.random.IntN(len(teams))], b.random.Uint64())
}

func (b *browser) page(path string) string { return b.staff.server.page(path) }

// request times a request, whose page or redirect must hold mark.
func (b *browser) request(kind string, request []byte, mark string) error {
	var body bytes.Buffer
	began := time.Now()
	if err := b.conn.SetDeadline(began.Add(patience)); err != nil {
		return err
	}
	header, err := b.conn.exchangeForHeader(acceptingGzip(request), &body)
	if err != nil {
		return fmt.Errorf("%s: %w", kind, err)
	}
	b.staff.record(kind, began)
	page, err := decoded(header, &body)
	if err == nil && !strings.Contains(page+header.Get("HX-Redirect"), mark) {
		err = fmt.Errorf("the reply to %.80q lacks %q", request, mark)
	}
	return err
}

func acceptingGzip(request []byte) []byte {
	return bytes.Replace(request, []byte("\r\n"), []byte("\r\nAccept-Encoding: gzip\r\n"), 1)
}

func decoded(header http.Header, body io.Reader) (_ string, err error) {
	if header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return "", err
		}
	}
	text, err := io.ReadAll(body)
	return string(text), err
}

// watchUntil is the other tab. It ends once its stream has shown text.
func (b *browser) watchUntil(ctx context.Context, text string) error {
	ctx, cancel := context.WithDeadline(ctx, b.staff.end.Add(patience))
	defer cancel()
	stream, err := b.follow(ctx, b.watchedID, text)
	if err != nil {
		return err
	}
	return stream.Close()
}

// follow opens the stream of an Agent's page, and reads it until it has shown text.
func (b *browser) follow(ctx context.Context, agentID, text string) (io.Closer, error) {
	conn, err := connect(ctx, b.staff.server.address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := conn.readUntil(acceptingGzip(b.get(b.page("/agents/"+agentID+"/events"), "")), text); err != nil {
		return nil, errors.Join(fmt.Errorf("the stream of %s never showed %q: %w", agentID, text, err), conn.Close())
	}
	return conn, nil
}

func (c connection) readUntil(request []byte, text string) error {
	reply, err := c.send(request) //nolint:bodyclose // That would read to the end, and the caller closes the connection.
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		return errors.New(reply.Status)
	}
	for lines := bufio.NewReader(reply.Body); ; {
		if line, err := lines.ReadString('\n'); err != nil || strings.Contains(line, text) {
			return err
		}
	}
}
