package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"berth/internal/access"
)

// Action is what a batch does to each of its Agents.
type Action string

// The actions of a batch.
const (
	Stop     Action = "stop"
	Redeploy Action = "redeploy"
	Transfer Action = "transfer"
)

// Actions lists every Action.
func Actions() []Action { return []Action{Stop, Redeploy, Transfer} }

var actions = map[Action]struct {
	label, done string
	needs       access.Action
}{
	Stop:     {"Stop", "Stopped", access.Operate},
	Redeploy: {"Redeploy", "Redeployed", access.Deploy},
	Transfer: {"Transfer", "Transferred", access.Administer},
}

// Label is the action for people.
func (a Action) Label() string { return actions[a].label }

// Outcome is how far a batch has come with one Agent.
type Outcome string

// The outcomes of an [Item].
const (
	Waiting Outcome = "waiting"
	Working Outcome = "working"
	Done    Outcome = "done"
	// Failed was tried, and went wrong.
	Failed Outcome = "failed"
	// Refused was not allowed, or not possible, and so changed nothing.
	Refused Outcome = "refused"
	// Skipped had no need of the action.
	Skipped Outcome = "skipped"
	// Halted was still waiting when the batch was halted.
	Halted Outcome = "halted"
)

var outcomeLabels = map[Outcome]string{
	Waiting: "Waiting", Working: "Under way", Failed: "Failed", Refused: "Refused", Skipped: "Skipped", Halted: "Not tried",
}

// Label is the outcome of an action for people.
func (o Outcome) Label(of Action) string { return cmp.Or(outcomeLabels[o], actions[of].done) }

// Item is one Agent of a batch.
type Item struct {
	AgentID string  `json:"agentId"`
	Name    string  `json:"name,omitempty" doc:"Left out if the requester may not read the Agent."`
	Outcome Outcome `json:"outcome" enum:"waiting,working,done,failed,refused,skipped,halted"`
	// Reason has no full stop.
	Reason     string `json:"reason,omitempty"`
	RevisionID string `json:"revisionId,omitempty" doc:"The version that a redeploy made."`
}

// Title names the Agent for people.
func (i Item) Title() string { return cmp.Or(i.Name, i.AgentID) }

func (i Item) with(outcome Outcome, reason string) Item {
	i.Outcome, i.Reason = outcome, reason
	return i
}

// Items are in the order in which they are worked on.
type Items []Item

// Count returns how many have any of the outcomes.
func (items Items) Count(outcomes ...Outcome) (n int) {
	for _, item := range items {
		if slices.Contains(outcomes, item.Outcome) {
			n++
		}
	}
	return n
}

// Status is how a batch stands as a whole.
type Status string

// The statuses of a batch.
const (
	Running Status = "running"
	// Succeeded means that each Agent was done or skipped, and Incomplete that one was not.
	Succeeded  Status = "succeeded"
	Incomplete Status = "incomplete"
)

func (items Items) status() Status {
	switch {
	case items.Count(Waiting, Working) > 0:
		return Running
	case items.Count(Failed, Refused, Halted) > 0:
		return Incomplete
	}
	return Succeeded
}

// Batch is one action on many Agents.
type Batch struct {
	ID            string    `json:"id"`
	NamespaceID   string    `json:"namespaceId"`
	Action        Action    `json:"action" enum:"stop,redeploy,transfer"`
	Status        Status    `json:"status" enum:"running,succeeded,incomplete"`
	OwnerID       string    `json:"ownerId,omitempty"`
	OwnerName     string    `json:"ownerName,omitempty"`
	RequestedBy   string    `json:"requestedBy"`
	RequesterName string    `json:"requesterName"`
	CreatedAt     time.Time `json:"createdAt"`
	Items         Items     `json:"items"`

	number string
}

// Title names the batch for people, such as "Stop 3 Agents".
func (b Batch) Title() string {
	title := fmt.Sprintf("%s %d Agent", b.Action.Label(), len(b.Items))
	if len(b.Items) != 1 {
		title += "s"
	}
	if b.OwnerName != "" {
		title += " to " + b.OwnerName
	}
	return title
}

// Summary counts the outcomes for people, such as "2 stopped, 1 refused".
func (b Batch) Summary() string {
	var parts []string
	for _, outcome := range []Outcome{Done, Failed, Refused, Skipped, Halted, Working, Waiting} {
		if n := b.Items.Count(outcome); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", strings.ToLower(outcome.Label(b.Action))))
		}
	}
	return strings.Join(parts, ", ")
}
