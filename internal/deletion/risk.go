package deletion

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/worktree"
)

// ForcePath is the field at fault when a deletion would lose work.
const ForcePath = "/force"

// Risk is the work that a deletion would lose, since it is nowhere else.
type Risk struct {
	Unsaved []worktree.Work `json:"unsaved"`
	// Unknown means that git failed or took too long, so there may be some.
	Unknown bool `json:"unknown"`
}

// NeedsForce reports whether deleting takes consent to lose work.
func (r Risk) NeedsForce() bool { return r.Unknown || len(r.Unsaved) > 0 }

// Amount says how much of w is nowhere else.
func Amount(w worktree.Work) string {
	var parts []string
	if w.Uncommitted > 0 {
		parts = append(parts, count(w.Uncommitted, "uncommitted change"))
	}
	if w.Unpushed > 0 {
		parts = append(parts, count(w.Unpushed, "unpushed commit"))
	}
	if w.Unreadable {
		parts = append(parts, "files that git cannot read")
	}
	return strings.Join(parts, " and ")
}

// refusal is nil if nothing would be lost.
func (r Risk) refusal() error {
	if r.Unknown {
		return fault.At(fault.ResourceConflict, ForcePath,
			"Berth could not tell in time whether uncommitted or unpushed work would be lost. Try again, or delete with force")
	}
	if len(r.Unsaved) == 0 {
		return nil
	}
	const named = 3
	var losses []string
	for _, w := range r.Unsaved[:min(named, len(r.Unsaved))] {
		losses = append(losses, Amount(w)+" in “"+w.Name+"”")
	}
	if len(r.Unsaved) > named {
		losses = append(losses, "and more")
	}
	return fault.At(fault.ResourceConflict, ForcePath, "Deleting would lose %s. Commit and push that work, or delete with force", strings.Join(losses, ", "))
}

// agentRisk asks git in the Agent's sandbox, for no longer than the LookTimeout.
func (s *Service) agentRisk(ctx context.Context, a agent.Agent) Risk {
	// Taking a repository away leaves its clone, so every version counts.
	hasClones, err := db.Get(ctx, s.DB, nil, db.Column[bool],
		`SELECT 1 FROM revisions WHERE agent_id = ? AND snapshot -> 'repositories' IS NOT NULL LIMIT 1`, a.ID)
	if !hasClones || a.ActiveRevisionID == "" {
		return s.riskOf(ctx, err)
	}
	ctx, cancel := context.WithTimeout(ctx, s.LookTimeout)
	defer cancel()
	found, err := s.Worktrees.WorkOf(ctx, a.ID)
	return s.riskOf(ctx, err, found...)
}

func (s *Service) worktreeRisk(ctx context.Context, w worktree.Worktree) Risk {
	found, err := s.Worktrees.WorkIn(ctx, w)
	return s.riskOf(ctx, err, found)
}

func (s *Service) riskOf(ctx context.Context, err error, found ...worktree.Work) Risk {
	if err != nil {
		s.Log.WarnContext(ctx, "unsaved work not checked", "error", err)
	}
	return Risk{Unknown: err != nil, Unsaved: append([]worktree.Work{}, slices.DeleteFunc(found, func(w worktree.Work) bool { return !w.AtRisk() })...)}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
