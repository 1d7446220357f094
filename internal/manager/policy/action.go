// Package policy defines the actions of the agent_manager tool, and decides
// from an Agent's rules whether each runs, waits for a person or is refused.
// It does no I/O.
package policy

import "slices"

// Where an Agent finds the tool.
const (
	Tool = "agent_manager"
	// Path is beneath Berth's own URL.
	Path = "/mcp"
)

// Name identifies an action.
type Name string

// The actions.
const (
	List   Name = "list"
	Create Name = "create"
	Prompt Name = "prompt"
	Stop   Name = "stop"
	Move   Name = "move"
	Delete Name = "delete"
)

// Action is all that the tool, the rules and the console know of one action.
type Action struct {
	Name Name
	// Label is for people, and Effect for the model.
	Label, Effect string
	// Needs are the arguments that it must have, and Takes those that it may.
	Needs, Takes []string
	// ReadOnly must be claimed, so that a new action has a side effect until it says otherwise.
	ReadOnly bool
}

var actions = []Action{
	{
		Name: List, Label: "List its worktrees", ReadOnly: true,
		Effect: "Returns your worktrees with their sessions, your repositories, and the sections of your board.",
	},
	{
		Name: Create, Label: "Create a worktree", Needs: []string{"repository", "task"}, Takes: []string{"name", "baseBranch"},
		Effect: "Makes a worktree on a new branch, and a session of yours that works on the task there. It does not wait for the work.",
	},
	{
		Name: Prompt, Label: "Prompt a session", Needs: []string{"session", "text"},
		Effect: "Sends a message to a session. It does not wait: list shows when the session has answered.",
	},
	{
		Name: Stop, Label: "Stop a session", Needs: []string{"session"},
		Effect: "Ends what a session is doing. The worktree, its directory and its branch stay.",
	},
	{
		Name: Move, Label: "Move a card", Needs: []string{"section"}, Takes: []string{"worktreeID", "session"},
		Effect: "Moves the card of a worktree, or of a session's worktree, to another section of the board.",
	},
	{
		Name: Delete, Label: "Delete a worktree", Needs: []string{"worktreeID"}, Takes: []string{"force"},
		Effect: "Stops a worktree's sessions and scripts, and removes its card, directory and local branch. Uncommitted or unpushed work refuses this unless it is forced.",
	},
}

// Actions lists every action.
func Actions() []Action { return slices.Clone(actions) }

// Find returns the action of that name.
func Find(name Name) (action Action, found bool) {
	if i := slices.IndexFunc(actions, func(a Action) bool { return a.Name == name }); i >= 0 {
		return actions[i], true
	}
	return Action{}, false
}

// Names lists the names of every action.
func Names() (names []string) {
	for _, a := range actions {
		names = append(names, string(a.Name))
	}
	return names
}
