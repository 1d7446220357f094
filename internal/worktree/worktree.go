package worktree

import (
	"time"

	"berth/internal/checkout"
	"berth/internal/fault"
)

// The usual limits on what one Agent can make Berth keep.
const (
	MaxPerAgent = 50
	// MaxSessions is for all of its worktrees together.
	MaxSessions = 200
)

// Worktree is Berth's record of one.
type Worktree struct {
	ID            string `json:"id"`
	AgentID       string `json:"agentId"`
	Name          string `json:"name"`
	RepositoryID  string `json:"repositoryId"`
	RepositoryRef string `json:"repositoryRef"`
	Branch        string `json:"branch"`
	BaseBranch    string `json:"baseBranch"`
	Directory     string `json:"directory" doc:"Where it is in the Agent's workspace."`
	Task          string `json:"task,omitempty" doc:"The message that began its first session."`
	Section       string `json:"section"`
	State         State  `json:"state"`
	Reason        string `json:"reason,omitempty" doc:"Why it is blocked."`
	// Setup and Run are nil for a script that has never run in it.
	Setup     *Script   `json:"setupScript,omitempty"`
	Run       *Script   `json:"runScript,omitempty"`
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`

	creatorID, baseCommit, workspace string
	failure                          *fault.Error
}

// State is where a worktree is in its life.
type State string

// The states of a worktree.
const (
	Creating State = "creating"
	Ready    State = "ready"
	// Stale is never stored. It is how a [Card] shows a Ready worktree whose directory is gone.
	Stale State = "stale"
	// Undoing is a creation that failed, while its parts are being removed.
	Undoing State = "undoing"
	// Failed is a creation of which nothing is left. Only an [Attempt] shows it.
	Failed   State = "failed"
	Deleting State = "deleting"
	// Blocked is a deletion, or the undoing of a creation, that could not finish.
	Blocked State = "blocked"
)

var stateLabels = map[State]string{
	Creating: "Creating", Ready: "Ready", Stale: "Stale", Undoing: "Cleaning up", Failed: "Not created",
	Deleting: "Deleting", Blocked: "Deletion blocked",
}

// Label is the state for people.
func (s State) Label() string { return stateLabels[s] }

// Dir is where a worktree is in the workspace.
func Dir(id string) string { return "worktrees/" + id }

// ErrMissing is the answer for a worktree that the Agent does not have.
var ErrMissing error = fault.New(fault.NotFound, "There is no such worktree. It may have been deleted")

// requireReady refuses new work in a worktree that is not whole.
func (w Worktree) requireReady() error {
	switch w.State {
	case Ready:
		return nil
	case Creating:
		return fault.New(fault.ResourceConflict, "“%s” is still being created. Wait until it is ready", w.Name)
	case Stale:
		return fault.New(fault.ResourceConflict, "The directory of “%s” is gone. Delete the worktree, and create another", w.Name)
	default:
		return fault.New(fault.ResourceConflict, "“%s” is being removed", w.Name)
	}
}

// args are what the shell function "choose" takes.
func (w Worktree) args() []string {
	return []string{w.ID, checkout.Dir(w.RepositoryID), w.Branch, w.BaseBranch, w.baseCommit}
}
