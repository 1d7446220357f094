package remote

import (
	"context"
	"net/http"
	"strconv"

	"berth/internal/client"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/internal/worktree"
)

type worktreeCommands struct {
	Flags
	List   worktreeList   `cmd:"" aliases:"ls" help:"List an Agent's worktrees."`
	Get    worktreeGet    `cmd:"" help:"Describe a worktree."`
	Create worktreeCreate `cmd:"" help:"Create a worktree on a branch of its own, and wait until it is ready."`
	Chat   worktreeChat   `cmd:"" help:"Talk to the Agent in a worktree."`
	Stop   worktreeStop   `cmd:"" help:"Stop a worktree's sessions and scripts."`
	Delete worktreeDelete `cmd:"" help:"Show what deleting a worktree would do, then delete it."`
}

var worktrees = collection[worktree.Card]{
	Kind:    client.Kind[worktree.Card]{Label: "worktree", Prefix: "wt", Identify: func(c worktree.Card) (string, string) { return c.ID, c.Name }},
	path:    "/worktrees",
	columns: []string{"NAME", "STATE", "REPOSITORY", "BRANCH", "SESSIONS", "CREATED", "ID"},
	row: func(c worktree.Card) []string {
		return []string{c.Name, c.State.Label(), c.RepositoryRef, c.Branch, strconv.Itoa(len(c.Sessions)), ago(c.CreatedAt), c.ID}
	},
}

// WorktreeArgs are the first arguments of a command on one worktree.
type WorktreeArgs struct {
	AgentArg
	Worktree string `arg:"" help:"Name or ID of the worktree."`
}

// foundWorktree is a worktree with its own path and its Agent's.
type foundWorktree struct {
	worktree.Card
	agentPath, path string
}

func (c WorktreeArgs) find(ctx context.Context, s *Session) (w foundWorktree, err error) {
	a, agentPath, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return w, err
	}
	w.agentPath = agentPath
	w.Card, w.path, err = worktrees.beneath("/agents/"+a.ID).find(ctx, s, c.Worktree)
	return w, err
}

type worktreeList struct{ AgentArg }

func (c worktreeList) Run(ctx context.Context, s *Session) error {
	a, _, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	return worktrees.beneath("/agents/"+a.ID).list(ctx, s, "")
}

type worktreeGet struct{ WorktreeArgs }

func (c worktreeGet) Run(ctx context.Context, s *Session) error {
	w, err := c.find(ctx, s)
	if err != nil {
		return err
	}
	return s.Show(w.Card, func() {
		s.Fields("Name", w.Name, "ID", w.ID, "State", w.State.Label(), "Reason", w.Reason, "Repository", w.RepositoryRef,
			"Branch", w.Branch, "Base branch", w.BaseBranch, "Directory", w.Directory, "Section", w.Section, "Created", ago(w.CreatedAt))
	})
}

type worktreeCreate struct {
	AgentArg
	Name string `arg:"" optional:"" help:"Its name. The default is taken from --task."`
	Repo string `placeholder:"NAME" predictor:"repo" help:"Which of the Agent's repositories. Not needed if it has only one."`
	Base string `placeholder:"BRANCH" help:"The branch to start from. The default is the repository's own."`
	Task string `placeholder:"TEXT" help:"A first message, which begins a session there."`
}

func (c worktreeCreate) Run(ctx context.Context, s *Session) error {
	a, path, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	switch has := a.RepositoryAccess.Repositories; {
	case len(has) == 0:
		return fault.New(fault.ResourceConflict, "“%s” has no repository. Give it one, and deploy it", a.Name)
	case c.Repo != "":
	case len(has) > 1:
		return fault.Invalid("", "“%s” has several repositories. Choose one with --repo", a.Name)
	default:
		c.Repo = has[0].Ref
	}
	s.Step("Fetch " + c.Repo + " and check out a new branch")
	card, err := client.Post[worktree.Card](ctx, s.API, path+"/worktrees", worktree.Input{RepositoryRef: c.Repo, Name: c.Name, BaseBranch: c.Base, Task: c.Task})
	if err != nil {
		return err
	}
	return s.Done(card, "Created the worktree “%s” on the branch %s", card.Name, card.Branch)
}

type worktreeChat struct {
	WorktreeArgs
	chatFlags
}

func (c worktreeChat) Run(ctx context.Context, s *Session) error {
	w, err := c.find(ctx, s)
	if err != nil {
		return err
	}
	return c.talk(ctx, s, w.agentPath, w.path)
}

type worktreeStop struct{ WorktreeArgs }

func (c worktreeStop) Run(ctx context.Context, s *Session) error {
	w, err := c.find(ctx, s)
	if err != nil {
		return err
	}
	if err := s.API.Do(ctx, http.MethodPost, w.path+"/stop", nil); err != nil {
		return err
	}
	card, err := client.Get[worktree.Card](ctx, s.API, w.path)
	if err != nil {
		return err
	}
	return s.Done(card, "Stopped everything in “%s”", card.Name)
}

type worktreeDelete struct {
	WorktreeArgs
	DeleteFlags
}

func (c worktreeDelete) Run(ctx context.Context, s *Session) error {
	w, err := c.find(ctx, s)
	if err != nil {
		return err
	}
	preview, err := client.Get[deletion.WorktreePreview](ctx, s.API, w.path+"/deletion-preview")
	switch {
	case err != nil:
		return err
	case c.DryRun:
		return s.Done(preview, "%s", describe(w.Name, preview.Effect))
	}
	if err := c.review(ctx, s, w.Name, preview.Effect); err != nil {
		return err
	}
	s.Step("Remove its directory and its branch")
	if err := s.API.Do(ctx, http.MethodDelete, client.WithQuery(w.path, c.query()), nil); err != nil {
		return err
	}
	return s.Done(w.Card, "Deleted the worktree “%s”", w.Name)
}
