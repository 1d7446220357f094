package manifest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/unicode/norm"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/fault"
	"berth/internal/outbound"
	"berth/internal/workspace"
)

// timeLimit bounds the transaction, during which nobody else can write.
const timeLimit = 30 * time.Second

// Input is what to apply.
type Input struct {
	Files  []File `json:"files"`
	DryRun bool   `json:"dryRun,omitempty" doc:"Run every check and report the changes, but keep none."`
	Deploy bool   `json:"deploy,omitempty" doc:"Also deploy each of the Agents that is not running as the files say."`
}

// Action is what applying does with one document.
type Action string

// The actions.
const (
	Create    Action = "create"
	Update    Action = "update"
	Unchanged Action = "unchanged"
)

// Change is the outcome for one document.
type Change struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	ID     string `json:"id,omitempty" doc:"Left out for what a dry run would create."`
	Action Action `json:"action" enum:"create,update,unchanged"`
	Diff   string `json:"diff,omitempty" doc:"A unified diff of the document as YAML."`
	// NeedsDeploy is true of an Agent that was not running as the file says.
	NeedsDeploy bool   `json:"needsDeploy"`
	RevisionID  string `json:"revisionId,omitempty" doc:"The version that is being deployed."`
}

// errRehearsed rolls back a transaction in which nothing went wrong.
var errRehearsed = errors.New("rehearsed")

// Apply makes the Namespace hold what the files say, or changes nothing. It never
// deletes: what the files do not mention stays.
func (s *Service) Apply(ctx context.Context, actor access.Actor, namespaceID string, in Input) (changes []Change, err error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return nil, err
	}
	entries, err := parse(in.Files)
	if err != nil {
		return nil, err
	}
	before := &scope{Service: s, actor: actor, namespaceID: namespaceID, files: map[string]workspace.Files{}}
	if err := before.readNamedFiles(ctx, entries); err != nil {
		return nil, err
	}
	ctx = outbound.LookUp(ctx, addressesIn(entries)...)
	var edits []edit
	transact := func(ctx context.Context, keep func() bool) error {
		return s.DB.Write(ctx, func(ctx context.Context) (err error) {
			attempt := *before
			attempt.files = maps.Clone(before.files)
			if changes, err = attempt.applyAll(ctx, entries, in.Deploy); err != nil {
				return err
			}
			if edits = attempt.edits; !keep() {
				return errRehearsed
			}
			return nil
		})
	}

	switch err := transact(ctx, func() bool { return !in.DryRun && len(edits) == 0 }); {
	case !errors.Is(err, errRehearsed):
		return changes, err
	case in.DryRun:
		return withoutNewIDs(changes), nil
	}
	// Files are touched only once the rest is known to work. A client that leaves must not stop that halfway.
	ctx = context.WithoutCancel(ctx)
	err = before.withEdits(ctx, edits, func() error { return transact(ctx, func() bool { return true }) })
	return changes, err
}

// addressesIn lists the typed addresses that writing the entries will check.
func addressesIn(entries []entry) (addresses []string) {
	for _, e := range entries {
		switch d := e.document.(type) {
		case *Source:
			addresses = append(addresses, d.BaseURL)
		case *Server:
			addresses = append(addresses, d.URL)
		case *Repository:
			addresses = append(addresses, d.URL)
		}
	}
	return addresses
}

func (s *scope) readNamedFiles(ctx context.Context, entries []entry) error {
	for _, e := range entries {
		d, isAgent := e.document.(*Agent)
		if !isAgent {
			continue
		}
		id, err := s.lookUp(ctx, access.KindAgent, d.Name)
		if err == nil && id != "" {
			err = s.readFiles(ctx, id, slices.Collect(maps.Keys(d.WorkspaceFiles)))
		}
		if err != nil {
			return e.locate(fault.Move(err, func(string) string { return "/workspaceFiles" }))
		}
	}
	return nil
}

func (s *scope) applyAll(ctx context.Context, entries []entry, deploy bool) (changes []Change, _ error) {
	deadline := time.Now().Add(timeLimit)
	for _, e := range entries {
		if time.Now().After(deadline) {
			return nil, fault.New(fault.DependencyUnavailable, "Applying took more than %v, so it was undone. Apply fewer documents at once", timeLimit)
		}
		change, err := s.apply(ctx, e.document)
		if err == nil && change.Kind == KindAgent {
			err = s.bringUp(ctx, &change, deploy)
		}
		if err != nil {
			return nil, e.locate(err)
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (s *scope) apply(ctx context.Context, d document) (c Change, err error) {
	h := d.header()
	if err := s.settleName(ctx, h); err != nil {
		return c, err
	}
	c = Change{Kind: h.Kind, Name: h.Name, Action: Unchanged}
	wanted, err := YAML.render(d)
	if err != nil {
		return c, err
	}
	var before, after string
	if c.ID, before, err = s.current(ctx, h); err != nil || before == wanted {
		return c, err
	}
	// Only the operations know that a URL with another last slash is the same. If
	// writing made no difference it is taken back, audit records and all.
	if err := s.DB.Exec(ctx, `SAVEPOINT document`); err != nil {
		return c, err
	}
	if err := d.write(ctx, s, c.ID); err != nil {
		return c, err
	}
	if c.ID, after, err = s.current(ctx, h); err != nil {
		return c, err
	}
	switch before {
	case after:
		return c, s.DB.Exec(ctx, `ROLLBACK TO document; RELEASE document`)
	case "":
		c.Action = Create
	default:
		c.Action = Update
	}
	c.Diff = udiff.Unified("saved", "file", before, after)
	return c, s.DB.Exec(ctx, `RELEASE document`)
}

// settleName keeps a difference that nobody can see from renaming a thing, or from making its twin.
func (s *scope) settleName(ctx context.Context, h *Header) error {
	kind := resourceKinds[h.Kind]
	id, err := s.lookUp(ctx, kind, h.Name)
	if err != nil {
		return err
	}
	if id == "" {
		if id, err = s.lookUp(ctx, kind, strings.ReplaceAll(h.Name, "\u00a0", " ")); id != "" {
			return fault.Invalid("/name", "This name differs from that of another %s only by a no-break space. Type an ordinary space in its place", h.Kind.Label())
		}
		return err
	}
	saved, err := s.nameOf(ctx, kind, id)
	if norm.NFC.String(saved) == norm.NFC.String(h.Name) {
		h.Name = saved
	}
	return err
}

// current returns what a header names as YAML, or nothing if there is no such thing.
func (s *scope) current(ctx context.Context, h *Header) (id, text string, err error) {
	if id, err = s.lookUp(ctx, resourceKinds[h.Kind], h.Name); err != nil || id == "" {
		return "", "", err
	}
	d, err := s.describe(ctx, h.Kind, id)
	if err != nil {
		return "", "", err
	}
	text, err = YAML.render(d)
	return id, text, err
}

// bringUp finds out whether an Agent runs as it is saved, and if asked sees to that.
func (s *scope) bringUp(ctx context.Context, c *Change, deploy bool) error {
	a, err := s.Agents.Load(ctx, c.ID)
	if err != nil {
		return err
	}
	if err := a.RequireActive(); err != nil {
		return err
	}
	edited, err := s.Deployments.Undeployed(ctx, a)
	if err != nil {
		return err
	}
	c.NeedsDeploy = edited || a.Runtime.NeedsRedeploy || a.PendingRevisionID != "" || a.DesiredState != agent.ShouldRun || a.Runtime.Status == agent.Failed
	if !deploy || !c.NeedsDeploy {
		return nil
	}
	version, err := s.Deployments.Deploy(ctx, s.actor, s.namespaceID, c.ID)
	c.RevisionID = version.ID
	return moved(err, "/configuration/values", "/configuration", "/values", "/configuration")
}

func withoutNewIDs(changes []Change) []Change {
	for i := range changes {
		if changes[i].RevisionID = ""; changes[i].Action == Create {
			changes[i].ID = ""
		}
	}
	return changes
}
