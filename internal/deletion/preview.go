package deletion

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
)

// Preview is what deleting an Agent would do.
type Preview struct {
	AgentID string `json:"agentId"`
	Name    string `json:"name"`
	Effect
	Size Size `json:"size"`
	// NotManaged means that something that is not Berth's is in the Agent's place, and Foreign names it.
	NotManaged bool   `json:"notManaged"`
	Foreign    string `json:"foreign,omitempty"`
	// Begun means that the Agent is being deleted already.
	Begun           bool      `json:"begun"`
	RestorableUntil time.Time `json:"restorableUntil"`
}

// Effect is what a deletion removes, leaves and loses.
type Effect struct {
	Goes  []Item `json:"goes"`
	Stays []Item `json:"stays"`
	Risk  Risk   `json:"work"`
	// NeedsForce means that work would be lost, or may be.
	NeedsForce bool `json:"needsForce"`
}

// Item is one part of what a deletion removes or leaves.
type Item struct {
	// Kind is for programs, and Text for people.
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// Size is how much an Agent's files hold.
type Size struct {
	Bytes int64 `json:"bytes"`
	// AtLeast means that Berth gave up counting.
	AtLeast bool `json:"atLeast"`
}

func (s Size) String() string {
	switch {
	case !s.AtLeast:
		return humanize.Bytes(uint64(s.Bytes))
	case s.Bytes == 0:
		return "size unknown"
	}
	return "at least " + humanize.Bytes(uint64(s.Bytes))
}

// Preview says what deleting an Agent would do, to someone who may delete it.
func (s *Service) Preview(ctx context.Context, actor access.Actor, namespaceID, agentID string) (p Preview, err error) {
	defer worded(&err)
	a, err := s.target(ctx, actor, namespaceID, agentID)
	if err != nil {
		return p, err
	}
	p = Preview{
		AgentID: a.ID, Name: a.Name, Effect: Effect{Risk: s.riskOf(ctx, nil)}, RestorableUntil: time.Now().Add(s.Retention),
		Foreign: s.foreign(ctx, a.ID), Begun: a.Lifecycle == agent.BeingDeleted,
	}
	if p.NotManaged = p.Foreign != ""; !p.NotManaged {
		var measuring sync.WaitGroup
		measuring.Go(func() { p.Size = s.measure(ctx, a.ID) })
		if !p.Begun {
			p.Risk = s.agentRisk(ctx, a)
		}
		measuring.Wait()
	}
	p.NeedsForce = p.Risk.NeedsForce()
	has, err := s.holdingsOf(ctx, a)
	if err != nil {
		return p, err
	}
	if has.uses, err = s.usesOf(ctx, a); err != nil {
		return p, err
	}
	if has.uses, err = s.masked(ctx, actor, namespaceID, has.uses); err != nil {
		return p, err
	}
	p.Goes, p.Stays = has.goes(a, p), has.stays(p)
	return p, nil
}

func (s *Service) measure(ctx context.Context, agentID string) Size {
	ctx, cancel := context.WithTimeout(ctx, s.LookTimeout/4) // The size only informs.
	defer cancel()
	bytes, err := s.Driver.Measure(ctx, agentID)
	return Size{Bytes: bytes, AtLeast: err != nil}
}

// holdings are what the database has of an Agent.
type holdings struct {
	turns, versions, worktrees, grants, shares, sharers int
	channels                                            map[string]json.RawMessage
	uses                                                []access.Use
}

func (s *Service) holdingsOf(ctx context.Context, a agent.Agent) (holdings, error) {
	return db.Get(ctx, s.DB, access.Missing(access.KindAgent), func(row db.Row) (h holdings, err error) {
		err = row.Scan(&h.turns, &h.versions, &h.worktrees, &h.grants, &h.shares, &h.sharers, db.JSON(&h.channels))
		return h, err
	}, `SELECT (SELECT count(*) FROM chat_turns WHERE agent_id = ?1), (SELECT count(*) FROM revisions WHERE agent_id = ?1),
	           (SELECT count(*) FROM worktrees WHERE agent_id = ?1 AND state <> 'failed'),
	           (SELECT count(*) FROM access_bindings WHERE subject_id = ?2), (SELECT count(*) FROM access_bindings WHERE scope_id = ?1),
	           agent_count - 1, iif(json_type(values_json, '$.channels') = 'object', values_json -> 'channels', '{}')
	    FROM configurations WHERE id = ?3`, a.ID, a.ServicePrincipalID, a.ConfigurationID)
}

// items is a list that leaves out what does not apply.
type items []Item

func (list *items) add(applies bool, kind, format string, args ...any) {
	if applies {
		*list = append(*list, Item{kind, fmt.Sprintf(format, args...)})
	}
}

func (h holdings) goes(a agent.Agent, p Preview) (list items) {
	hasFiles := p.Size != Size{}
	delete(h.channels, "defaults")
	list.add(a.DesiredState == agent.ShouldRun, "runtime", "Its runtime, and every process that it started")
	list.add(hasFiles, "workspace", "Its workspace, memory and logs (%s)", p.Size)
	list.add(h.worktrees > 0, "worktrees", "%s", count(h.worktrees, "worktree"))
	list.add(hasFiles && len(h.named(access.KindRepository)) > 0, "branches", "Its clones and their local branches")
	list.add(h.turns > 0, "chat", "Its chat history (%s)", count(h.turns, "message"))
	list.add(h.versions > 0, "versions", "%s", count(h.versions, "version"))
	list.add(len(h.channels) > 0, "channels", "Its channel bindings (%s)", strings.Join(slices.Sorted(maps.Keys(h.channels)), ", "))
	list.add(h.sharers == 0, "configuration", "Its Configuration, which nothing else uses")
	list.add(true, "keys", "Its identity, with its tokens and keys")
	list.add(h.grants > 0, "grants", "Its right to use Secrets and Credential Sources (%s)", count(h.grants, "grant"))
	list.add(h.shares > 0, "access", "People's access to it")
	return list
}

func (h holdings) stays(p Preview) (list items) {
	list.add(p.NotManaged, "directory", "The %s, byte for byte", p.Foreign)
	for _, kind := range []access.Kind{access.KindSecret, access.KindSource, access.KindServer} {
		for _, name := range h.named(kind) {
			list.add(true, string(kind), "%s", name)
		}
	}
	for _, name := range h.named(access.KindRepository) {
		list.add(true, string(access.KindRepository), "%s, with the branches that were pushed", name)
	}
	list.add(h.sharers > 0, "configuration", "Its Configuration, which it shares with %s", count(h.sharers, "other Agent"))
	list.add(true, "audit", "Its audit records")
	return list
}

func (h holdings) named(kind access.Kind) (names []string) {
	for _, use := range h.uses {
		if use.Kind == kind {
			names = append(names, strings.ToUpper(use.String()[:1])+use.String()[1:])
		}
	}
	return names
}

// usesOf lists the Secrets, Credential Sources, MCP servers and repositories that an Agent refers to.
func (s *Service) usesOf(ctx context.Context, a agent.Agent) ([]access.Use, error) {
	ids, err := db.All(ctx, s.DB, db.Column[string], `
		SELECT DISTINCT resource_id FROM resource_uses WHERE user_kind = 'agent' AND user_id = ? AND resource_id NOT IN (?, ?)`,
		a.ID, a.NamespaceID, a.ConfigurationID)
	uses := make([]access.Use, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		uses[i], err = db.Get(ctx, s.DB, nil, func(row db.Row) (use access.Use, err error) {
			err = row.Scan(&use.Kind, &use.ID, &use.Name)
			return use, err
		}, `SELECT kind, id, name FROM resource_names WHERE id = ?`, ids[i])
	}
	slices.SortFunc(uses, func(a, b access.Use) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return uses, err
}

// masked leaves only its kind to each resource that actor may not read.
func (s *Service) masked(ctx context.Context, actor access.Actor, namespaceID string, uses []access.Use) ([]access.Use, error) {
	for i, use := range uses {
		visible, err := s.Access.Allows(ctx, actor, access.Read, access.Resource{Kind: use.Kind, NamespaceID: namespaceID, ID: use.ID})
		if err != nil {
			return nil, err
		}
		if !visible {
			uses[i] = access.Use{Kind: use.Kind}
		}
	}
	return uses, nil
}
