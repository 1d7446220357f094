package deployment

import (
	"fmt"
	"time"

	"berth/internal/fault"
)

// Version is an Agent as it was frozen for one deploy, and how that went.
type Version struct {
	ID      string `json:"id"`
	AgentID string `json:"agentId"`
	Number  int    `json:"revision"`
	// Restores is the number of the version that this one rolls back to.
	Restores      int       `json:"restores,omitempty"`
	CreatedBy     string    `json:"createdBy"`
	CreatedByName string    `json:"createdByName"`
	CreatedAt     time.Time `json:"createdAt"`
	Status        Status    `json:"status"`
	Snapshot
	Progress
}

// Status is how far a deploy has come.
type Status string

// The statuses of a deploy.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
)

// Progress is what a deploy reports as it goes.
type Progress struct {
	// Step is the one under way, or the one that the deploy ended at.
	Step Step `json:"step,omitempty"`
	// Activity says what a slow step is doing.
	Activity string         `json:"activity,omitempty"`
	Error    *fault.Error   `json:"error"`
	Warnings []fault.Detail `json:"warnings"`
	// Canceled means that it failed only because the Agent was stopped.
	Canceled bool `json:"canceled,omitempty"`
	// LogTail is the runtime's last output before a failure. It is shown only
	// to those who may read the Agent's logs.
	LogTail []string `json:"logTail,omitempty"`
}

// Step is one part of a deploy.
type Step string

// The steps of a deploy.
const (
	StepAuthorize Step = "authorize"
	StepGrant     Step = "grant"
	StepInstall   Step = "install"
	StepWorkspace Step = "workspace"
	StepStart     Step = "start"
	StepHealth    Step = "health"
	StepModel     Step = "model"
)

// Steps lists the steps in the order in which they run.
func Steps() []Step {
	return []Step{StepAuthorize, StepGrant, StepInstall, StepWorkspace, StepStart, StepHealth, StepModel}
}

var stepLabels = map[Step]string{
	StepAuthorize: "Check permissions",
	StepGrant:     "Give the Agent its credentials",
	StepInstall:   "Prepare the runtime",
	StepWorkspace: "Set up the workspace",
	StepStart:     "Start the runtime",
	StepHealth:    "Wait for the health check",
	StepModel:     "Try the model",
}

// Label is the step for people.
func (s Step) Label() string { return stepLabels[s] }

// Title names the version for people.
func (v Version) Title() string {
	if v.Restores != 0 {
		return fmt.Sprintf("Version %d, rolling back to %d", v.Number, v.Restores)
	}
	return fmt.Sprint("Version ", v.Number)
}

// Finished reports whether the deploy has ended, either way.
func (v Version) Finished() bool { return v.Status == Succeeded || v.Status == Failed }
