package console

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/a-h/templ"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/templates/agents"
	"berth/templates/ui"
	"berth/web/wire"
)

const (
	// frameInterval merges a burst of changes, such as the words of a reply.
	frameInterval = 40 * time.Millisecond
	// endEvent closes the stream. Its data is the page to go to, if any.
	endEvent = "berth:end"
)

// moveOn ends a stream by sending the browser to another page.
type moveOn string //nolint:errname // It is a way to end, not a failure.

func (m moveOn) Error() string { return "move on to " + string(m) }

// liveRegions sends each part of a page whenever it renders differently.
type liveRegions struct {
	r      *request
	stream wire.Stream
	sent   map[string]string
	// transcriptShape changes whenever a whole transcript must be sent again.
	transcriptShape string
}

// streamAgent calls refresh now, after each change of the Agent or loss of access,
// and at least every poll. Each call reads with the viewer's own permissions.
func (r *request) streamAgent(poll time.Duration, refresh func(*liveRegions) error) error {
	if _, err := r.header(); err != nil && !errors.Is(err, errLeaving) {
		return err
	}
	return r.stream(r.id(), poll, refresh)
}

// stream is [request.streamAgent] for any subject, once the viewer is authorized.
func (r *request) stream(subject string, poll time.Duration, refresh func(*liveRegions) error) error {
	changed, stop := r.app.Changes.Watch(subject)
	defer stop()
	withdrawn, stop := r.app.Access.Withdrawals()
	defer stop()
	return wire.Streaming(r.ctx, r.Response(), func(ctx context.Context, stream wire.Stream) error {
		live := &liveRegions{r: r, stream: stream, sent: map[string]string{}}
		// Browsers reconnect together after a restart, and must not all be rechecked together ever after.
		recheck := time.NewTicker(cmp.Or(poll, access.RecheckInterval-rand.N(access.RecheckInterval/2)))
		defer recheck.Stop()
		for {
			_, err := r.session.Actor()
			if err == nil {
				err = refresh(live)
			}
			if err != nil {
				return live.end(err)
			}
			time.Sleep(frameInterval)
			select {
			case <-changed:
			case <-withdrawn:
			case <-recheck.C:
				err = stream.KeepAlive()
			case <-ctx.Done():
				err = ctx.Err()
			}
			if err != nil {
				return err
			}
		}
	})
}

func (l *liveRegions) show(id string, region templ.Component) error {
	var html bytes.Buffer
	if err := l.r.renderTo(&html, ui.Update(id, "outerMorph", region)); err != nil || l.sent[id] == html.String() {
		return err
	}
	l.sent[id] = html.String()
	return l.stream.Send(wire.Event{Data: l.sent[id]})
}

func (l *liveRegions) showHeader(header agents.Header) error {
	return l.show(agents.HeaderID, agents.PageHeader(header))
}

// add puts more content into a region. A reconnecting browser presents cursor.
func (l *liveRegions) add(id, swap, cursor string, content templ.Component) error {
	var html bytes.Buffer
	if err := l.r.renderTo(&html, ui.Update(id, swap, content)); err != nil {
		return err
	}
	return l.stream.Send(wire.Event{ID: cursor, Data: html.String()})
}

// end says why the page will change no more. After Berth's own failure it just
// hangs up, and the browser connects again.
func (l *liveRegions) end(cause error) error {
	if errors.Is(cause, errLeaving) {
		cause = moveOn(l.r.links().Agent(l.r.id(), "/deletion"))
	}
	if page, ok := errors.AsType[moveOn](cause); ok {
		return l.stream.Send(wire.Event{Name: endEvent, Data: string(page)})
	}
	if fault.Is(cause, fault.Internal) {
		return cause
	}
	toast := ui.FailureToast(fault.From(cause).Message)
	if fault.Is(cause, fault.Unauthenticated) {
		toast = ui.SignedOutToast("so this page is no longer live")
	}
	return errors.Join(l.add("toasts", "innerHTML", "", toast), l.stream.Send(wire.Event{Name: endEvent}))
}
