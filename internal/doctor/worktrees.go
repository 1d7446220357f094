package doctor

import (
	"context"
	"fmt"
	"path"
	"slices"

	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/worktree"
)

// card is what the database says of one worktree.
type card struct {
	id, name, reason string
	state            worktree.State
	agent            recorded
}

// worktrees repairs nothing: an Agent can write there, so nothing proves whose a directory is.
func (d *Doctor) worktrees(ctx context.Context) (seen string, found []Finding, err error) {
	var dirs []compute.Item
	machine, isHere := d.Driver.(compute.Machine)
	if isHere {
		if dirs, err = machine.InWorkspaces(path.Dir(worktree.Dir("any"))); err != nil {
			return "", nil, err
		}
	}
	cards, err := db.All(ctx, d.db, func(row db.Row) (c card, err error) {
		err = row.Scan(&c.id, &c.name, &c.reason, &c.state, &c.agent.id, &c.agent.name, &c.agent.deleting)
		return c, err
	}, `SELECT w.id, w.name, w.reason, w.state, a.id, a.name, a.status = 'deleting'
	    FROM worktrees AS w JOIN agents AS a ON a.id = w.agent_id WHERE w.state <> ? ORDER BY w.rowid`, worktree.Failed)
	if err != nil {
		return "", nil, err
	}
	staying, err := d.set(ctx, `SELECT id FROM agents WHERE status = 'active'`)

	for _, c := range cards {
		at := slices.IndexFunc(dirs, func(dir compute.Item) bool { return dir.AgentID == c.agent.id && dir.Name == c.id })
		switch {
		case c.agent.deleting:
		case c.state == worktree.Blocked:
			found = append(found, Finding{
				Problem: fmt.Sprintf("The deletion of the worktree “%s” of %s is blocked: %q", c.name, c.agent, c.reason),
				Fix:     "Remove the cause, then delete it again on the Agent's Worktrees tab",
			})
		case isHere && c.state == worktree.Ready && (at < 0 || !dirs[at].IsDir):
			found = append(found, Finding{
				Problem: fmt.Sprintf("The worktree “%s” of %s has a card, but its directory is gone", c.name, c.agent),
				Fix:     "Delete it on the Agent's Worktrees tab, which also clears git's record and the branch",
			})
		}
		if at >= 0 {
			dirs = slices.Delete(dirs, at, at+1)
		}
	}
	for _, dir := range dirs {
		if staying[dir.AgentID] {
			found = append(found, Finding{
				Problem: dir.Path + " is among an Agent's worktrees, and has no card",
				Fix:     "It may hold the Agent's work. Have the Agent move it, or remove it with “git worktree remove”",
			})
		}
	}
	return count(len(cards), "card", "cards"), found, err
}
