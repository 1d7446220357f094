package gitproxy

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/fault"
	"berth/internal/repository"
)

// maxCommandBytes holds about 30,000 refs.
const maxCommandBytes = 4 << 20

// push is the start of a request to receive-pack: all that comes before the pack.
type push struct {
	updates      []update
	capabilities []string
}

// update moves one ref. An ID of zeros stands for no such ref.
type update struct{ from, to, ref string }

const objectID = `([0-9a-f]{40}|[0-9a-f]{64})`

// Whatever matches neither is refused, since the host might read it otherwise.
var (
	updateLine  = regexp.MustCompile(`^` + objectID + ` ` + objectID + ` (refs/[^\x00-\x20\x7f]{1,1000})(?:\x00([ -~]*))?\n?$`)
	shallowLine = regexp.MustCompile(`^shallow ` + objectID + `\n?$`)
)

var errUnreadable error = fault.New(fault.InvalidRequest, "Berth's Git Proxy cannot read this push. It takes no signed push, and up to %d MiB of ref names", maxCommandBytes>>20)

func readPush(r io.Reader) (p push, _ error) {
	for r = io.LimitReader(r, maxCommandBytes); ; {
		line, err := readPacket(r)
		parts := updateLine.FindStringSubmatch(string(line))
		switch {
		case err != nil:
			return p, errUnreadable
		case line == nil:
			return p, nil
		case parts != nil:
			p.updates = append(p.updates, update{parts[1], parts[2], parts[3]})
			p.capabilities = append(p.capabilities, strings.Fields(parts[4])...)
		case !shallowLine.Match(line):
			return p, errUnreadable
		}
	}
}

func (p push) asksFor(capabilities ...string) bool {
	return slices.ContainsFunc(capabilities, func(c string) bool { return slices.Contains(p.capabilities, c) })
}

// refusals says, by ref, what the profile forbids. Read never gets this far.
func (p push) refusals(profile repository.Profile, agentID string) map[string]string {
	refused := map[string]string{}
	if profile == repository.Full {
		return refused
	}
	prefix := repository.BranchPrefix(agentID)
	for _, u := range p.updates {
		switch name, isOwn := strings.CutPrefix(u.ref, "refs/heads/"+prefix); {
		case !isOwn || name == "" || strings.Contains(name, ".."):
			refused[u.ref] = "Contribute access can change only branches under " + prefix
		case p.asksFor("push-options"):
			// With one, a host may merge the branch into another.
			refused[u.ref] = "Contribute access cannot send push options"
		}
	}
	return refused
}

// report is receive-pack's answer to a push of which nothing was taken.
func (p push) report(refused map[string]string) []byte {
	var status, banded bytes.Buffer
	writePacket(&status, "unpack ok\n")
	for _, u := range p.updates {
		writePacket(&status, "ng "+u.ref+" "+cmp.Or(refused[u.ref], "not sent, because another ref of this push was refused")+"\n")
	}
	status.WriteString(flushPacket)
	if !p.asksFor("side-band", "side-band-64k") {
		return status.Bytes()
	}
	for piece := range slices.Chunk(status.Bytes(), maxBandData) {
		writePacket(&banded, dataBand+string(piece))
	}
	banded.WriteString(flushPacket)
	return banded.Bytes()
}

// servePush forwards a push whole or not at all.
func (p *Proxy) servePush(w http.ResponseWriter, r *http.Request, a agent.Agent, grant repository.Grant, up repository.Upstream) error {
	var start bytes.Buffer
	asked, err := readPush(io.TeeReader(r.Body, &start))
	if err != nil || r.Header.Get("Content-Encoding") != "" {
		return p.auditRefusal(r.Context(), a, grant.ID, receivePack, errUnreadable)
	}
	refused := asked.refusals(grant.Profile, a.ID)
	if len(refused) > 0 {
		if err := p.audit(r.Context(), a, grant.ID, receivePack, audit.Refused, "Beyond Contribute: "+describe(asked.updates)); err != nil {
			return err
		}
		return refusePush(w, r, asked, refused)
	}
	// Before a large push, git tries the way with one that is empty.
	if len(asked.updates) > 0 {
		if err := p.audit(r.Context(), a, grant.ID, receivePack, audit.Succeeded, "Sent to the host: "+describe(asked.updates)); err != nil {
			return err
		}
	}
	return p.forward(w, r, up, call{service: receivePack}, io.MultiReader(&start, r.Body))
}

func refusePush(w http.ResponseWriter, r *http.Request, asked push, refused map[string]string) error {
	if !asked.asksFor("report-status", "report-status-v2") {
		return fault.New(fault.Forbidden, "This push goes beyond the Agent's Contribute access")
	}
	// Git reads no answer until it has sent its pack.
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return errUnreadable
	}
	w.Header().Set("Content-Type", "application/x-"+string(receivePack)+"-result")
	_, _ = w.Write(asked.report(refused)) // Fails only if git has gone.
	return nil
}
