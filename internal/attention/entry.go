package attention

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// Entry is one occurrence of a condition. Its words hold nothing that is only for
// an Agent's operators, such as a log line or a call's arguments, since a webhook
// takes them out of Berth.
type Entry struct {
	ID          string `json:"id" doc:"The same for as long as the condition lasts."`
	Kind        Kind   `json:"kind" enum:"approval.waiting,agent.crash_loop,deploy.failed,deletion.blocked,budget.warning"`
	NamespaceID string `json:"namespaceId"`
	AgentID     string `json:"agentId,omitempty"`
	AgentName   string `json:"agentName,omitempty"`
	WorktreeID  string `json:"worktreeId,omitempty"`
	Title       string `json:"title" doc:"What happened."`
	Detail      string `json:"detail" doc:"Its cause or its consequence."`
	URL         string `json:"url" doc:"The page of the console on which it is dealt with."`
	Remedy      Remedy `json:"-"`

	isFor audience
}

// audience reports whether a viewer may see an entry.
type audience func(context.Context, *viewer) (bool, error)

// Kind is a type of condition. Receivers of webhooks go by it, so it never changes.
type Kind string

// The kinds of entry.
const (
	ApprovalWaiting Kind = "approval.waiting"
	CrashLoop       Kind = "agent.crash_loop"
	DeployFailed    Kind = "deploy.failed"
	DeletionBlocked Kind = "deletion.blocked"
	BudgetWarning   Kind = "budget.warning"
)

// kinds begins with approvals, which lapse within minutes.
var kinds = []Kind{ApprovalWaiting, CrashLoop, DeployFailed, DeletionBlocked, BudgetWarning}

var kindLabels = map[Kind]string{
	ApprovalWaiting: "Approval", CrashLoop: "Crash loop", DeployFailed: "Deploy failed", DeletionBlocked: "Deletion blocked", BudgetWarning: "Budget",
}

// Label is the kind for people.
func (k Kind) Label() string { return kindLabels[k] }

// Remedy is what a person does about an entry.
type Remedy int

// The remedies.
const (
	Redeploy Remedy = iota
	CreateAgain
	RetryDeletion
	RetryPurge
	RaiseBudget
	DecideRequest
	DecideCall
)

func (e Entry) order() string { return strconv.Itoa(slices.Index(kinds, e.Kind)) + e.ID }

func (e Entry) compare(other Entry) int { return strings.Compare(e.order(), other.order()) }

func idOf(parts ...string) string { return strings.Join(parts, ":") }

func quote(name string) string { return "“" + name + "”" }
