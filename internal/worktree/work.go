package worktree

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"berth/internal/checkout"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/redact"
	"berth/internal/repository"
)

// The methods in this file work while the Agent is stopped, and are parts of
// operations that have authorized already.

// maxNamed bounds the files and the branches that a [Work] names, and maxClones
// the directories that an Agent can pass off as clones.
const (
	maxNamed  = 20
	maxClones = 100
)

// Work is what a worktree or a clone holds, and how much of it is nowhere else.
type Work struct {
	// WorktreeID is empty for a clone's main checkout.
	WorktreeID string `json:"worktreeId,omitempty"`
	// Name is the worktree's, or for a clone the repository's.
	Name      string `json:"name"`
	Directory string `json:"directory"`
	// Branches are the first of its local branches. A clone's leave out the worktrees' own.
	Branches []string `json:"branches"`
	// Uncommitted counts changed and untracked files, and Files names the first of them.
	Uncommitted int      `json:"uncommitted"`
	Files       []string `json:"files"`
	// Unpushed counts commits that no remote branch had at the last fetch or push. A clone's include its stashes.
	Unpushed int `json:"unpushed"`
	// Unreadable means that there are files, and git cannot say whether they are safe.
	Unreadable bool `json:"unreadable"`
}

// AtRisk reports whether removing it could lose anything.
func (w Work) AtRisk() bool { return w.Uncommitted > 0 || w.Unpushed > 0 || w.Unreadable }

// WorkIn returns what removing a worktree would lose.
func (s *Service) WorkIn(ctx context.Context, w Worktree) (Work, error) {
	found, err := s.readAll(ctx, w.AgentID, []Worktree{w}, false)
	if err != nil {
		return Work{}, err
	}
	return found[0], nil
}

// WorkOf returns the Work of each of an Agent's worktrees and then of each clone
// in its workspace, including those of repositories to which it has lost access.
func (s *Service) WorkOf(ctx context.Context, agentID string) ([]Work, error) {
	worktrees, err := s.LoadAll(ctx, agentID)
	if err != nil {
		return nil, err
	}
	found, err := s.readAll(ctx, agentID, worktrees, true)
	if err != nil {
		return nil, err
	}
	bindings, err := s.Repositories.Saved(ctx, agentID)
	for _, w := range worktrees {
		bindings = append(bindings, repository.Binding{RepositoryID: w.RepositoryID, Ref: w.RepositoryRef})
	}
	for i, work := range found {
		if at := slices.IndexFunc(bindings, func(b repository.Binding) bool { return checkout.Dir(b.RepositoryID) == work.Directory }); at >= 0 {
			found[i].Name = bindings[at].Ref
		}
	}
	return found, err
}

// readAll reads the worktrees, and after them the clones if asked to.
func (s *Service) readAll(ctx context.Context, agentID string, worktrees []Worktree, withClones bool) ([]Work, error) {
	mask, err := s.redactor(ctx, agentID)
	if err != nil {
		return nil, err
	}
	args := []string{strconv.FormatBool(withClones)}
	for _, w := range worktrees {
		args = append(args, w.args()...)
	}
	output, err := s.git(ctx, agentID, 4*lookTimeout, script("work", args...))
	if err != nil && !lacksWorkspace(err) {
		return nil, s.explain(ctx, agentID, err, fault.DependencyUnavailable, "Berth could not look for unsaved work")
	}
	said, found := fields{output}, []Work{}
	for _, w := range worktrees {
		work := readWork(&said, mask)
		work.WorktreeID, work.Name, work.Directory = w.ID, w.Name, w.Directory
		work.Unreadable = work.Unreadable && err == nil
		found = append(found, work)
	}
	for said.more() && len(found) < len(worktrees)+maxClones {
		dir := naming.Shorten(mask.String(printable(said.next())), naming.MaxLength)
		work := readWork(&said, mask)
		work.Name, work.Directory = dir, dir
		found = append(found, work)
	}
	return found, nil
}

func readWork(said *fields, mask *redact.Redactor) Work {
	if said.next() != "read" {
		return Work{Branches: []string{}, Files: []string{}, Unreadable: true}
	}
	names := func() []string {
		lines := strings.FieldsFunc(mask.String(printable(said.next())), func(r rune) bool { return r == '\n' })
		return append([]string{}, lines[:min(len(lines), maxNamed)]...)
	}
	return Work{Uncommitted: said.number(), Unpushed: said.number(), Files: names(), Branches: names()}
}
