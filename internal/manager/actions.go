package manager

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"berth/internal/chat"
	"berth/internal/deletion"
	"berth/internal/manager/policy"
	"berth/internal/naming"
	"berth/internal/repository"
	"berth/internal/worktree"
)

// handler does what a [policy.Action] defines.
type handler struct {
	// describe says what run would do now, for whoever is asked to approve it. It
	// refuses a call that would be a waste of their time.
	describe func(*call, context.Context) (Plan, error)
	run      func(*call, context.Context) (any, error)
}

var handlers = map[policy.Name]handler{
	policy.List:   {(*call).describeList, (*call).list},
	policy.Create: {(*call).describeCreate, (*call).create},
	policy.Prompt: {(*call).describePrompt, (*call).prompt},
	policy.Stop:   {(*call).describeStop, (*call).stop},
	policy.Move:   {(*call).describeMove, (*call).move},
	policy.Delete: {(*call).describeDelete, (*call).delete},
}

func (c *call) describeList(context.Context) (Plan, error) {
	return Plan{Effect: "It sees the names, branches and states of its own worktrees and sessions. Nothing changes."}, nil
}

func (c *call) list(ctx context.Context) (any, error) {
	cards, err := c.Worktrees.List(ctx, c.agent.Principal(), c.agent.NamespaceID, c.agent.ID)
	if err != nil {
		return nil, err
	}
	// The list has just asked git, so this need not.
	board, err := c.Worktrees.Board(ctx, c.agent.Principal(), c.agent.NamespaceID, c.agent.ID)
	return listingOf(cards, board), err
}

func (c *call) describeCreate(ctx context.Context) (Plan, error) {
	grants, err := c.Agents.Repositories.Grants(ctx, c.agent.ID)
	if err != nil {
		return Plan{}, err
	}
	at := slices.IndexFunc(grants, func(g repository.Grant) bool { return naming.Key(g.Ref) == naming.Key(c.args.Repository) })
	if at < 0 {
		return Plan{}, refuse(InvalidRequest, "You have no such repository. Use a name that list gives")
	}
	plan := Plan{
		Effect: "Berth makes a worktree on a new branch, and the Agent begins the task there in a new session.",
		Facts: []Fact{
			{"Repository", grants[at].Ref},
			{"Base branch", cmp.Or(c.args.BaseBranch, "The default branch")},
			{"Name", cmp.Or(c.args.Name, "The start of the task")},
		},
		Text: c.args.Task,
	}
	if grants[at].SetupScript != "" {
		plan.Effect += " The repository's setup script runs first."
	}
	return plan, nil
}

func (c *call) create(ctx context.Context) (any, error) {
	card, err := c.Worktrees.Create(ctx, c.agent.Principal(), c.agent.NamespaceID, c.agent.ID, worktree.Input{
		RepositoryRef: c.args.Repository, Name: c.args.Name, BaseBranch: c.args.BaseBranch, Task: c.args.Task,
	})
	c.subject = card.Worktree
	return entryOf(card), err
}

func (c *call) describePrompt(ctx context.Context) (Plan, error) {
	facts, err := c.aboutSession(ctx)
	return Plan{Effect: "The session gets this message, and works on it.", Facts: facts, Text: c.args.Text}, err
}

func (c *call) prompt(ctx context.Context) (any, error) {
	turn, err := c.Worktrees.Prompt(ctx, c.agent.Principal(), c.agent.NamespaceID, c.agent.ID, c.subject.ID, chat.Input{Session: c.args.Session, Message: c.args.Text})
	return outcome{WorktreeID: c.subject.ID, Session: turn.Session, State: string(turn.State)}, err
}

func (c *call) describeStop(ctx context.Context) (Plan, error) {
	facts, err := c.aboutSession(ctx)
	return Plan{Effect: "The session stops what it is doing. The worktree, its directory and its branch stay.", Facts: facts}, err
}

func (c *call) stop(ctx context.Context) (any, error) {
	err := c.Worktrees.StopSession(ctx, c.agent.Principal(), c.agent.NamespaceID, c.agent.ID, c.subject.ID, c.args.Session)
	return outcome{WorktreeID: c.subject.ID, Session: c.args.Session, State: string(chat.Stopped)}, err
}

func (c *call) describeMove(context.Context) (Plan, error) {
	return Plan{Effect: "The card moves to another section of the board.", Facts: append(c.aboutWorktree(), Fact{"To", c.args.Section})}, nil
}

func (c *call) move(ctx context.Context) (any, error) {
	moved, err := c.Worktrees.Move(ctx, c.agent.Principal(), c.agent.NamespaceID, c.agent.ID, c.subject.ID, c.args.Section)
	return outcome{WorktreeID: c.subject.ID, Section: moved.Section}, err
}

func (c *call) describeDelete(ctx context.Context) (Plan, error) {
	work, err := c.Worktrees.WorkIn(ctx, c.subject)
	if err != nil {
		return Plan{}, err
	}
	// One that is being removed may have been forced before, which the deletion remembers.
	if work.AtRisk() && !c.args.Force && c.subject.State == worktree.Ready {
		return Plan{}, refuse(HostError, "Deleting “%s” would lose %s. Commit and push that work, or set force", c.subject.Name, deletion.Amount(work))
	}
	forced := "No"
	if c.args.Force {
		forced = "Yes"
	}
	return Plan{
		Effect: "Berth stops the worktree's sessions and scripts, and removes its card, its local branch and its directory, " +
			"with the files that git ignores. This cannot be undone. Whatever was pushed stays.",
		Facts:     slices.Concat(c.aboutWorktree(), []Fact{{"Forced", forced}}, losses(work)),
		LosesWork: work.AtRisk(),
	}, nil
}

func (c *call) delete(ctx context.Context) (any, error) {
	err := c.Deletions.DeleteWorktree(ctx, c.agent.Principal(), c.agent.NamespaceID, c.agent.ID, c.subject.ID, c.args.Force)
	return outcome{WorktreeID: c.subject.ID, State: "deleted"}, err
}

func losses(work worktree.Work) []Fact {
	facts := []Fact{{"Work that is lost", cmp.Or(deletion.Amount(work), "None")}}
	if files := strings.Join(work.Files, ", "); len(work.Files) < work.Uncommitted {
		facts = append(facts, Fact{"Changed files", files + " and more"})
	} else if files != "" {
		facts = append(facts, Fact{"Changed files", files})
	}
	return facts
}

func (c *call) aboutWorktree() []Fact {
	return []Fact{{"Worktree", c.subject.Name}, {"Repository", c.subject.RepositoryRef}, {"Branch", c.subject.Branch}}
}

func (c *call) aboutSession(ctx context.Context) ([]Fact, error) {
	card, err := c.Worktrees.Glance(ctx, c.agent.Principal(), c.agent.NamespaceID, c.agent.ID, c.subject.ID)
	facts := c.aboutWorktree()
	for _, session := range card.Sessions {
		if session.ID == c.args.Session {
			facts = append(facts, Fact{"Session", session.Title})
		}
	}
	return facts, err
}
