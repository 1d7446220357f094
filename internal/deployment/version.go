// Package deployment runs Agents.
//
// Deploy and Stop only record what should be, and enqueue a job in the same
// transaction. That one job, reconcile, compares the record with what the
// Compute Driver sees and closes the difference. It starts from the top each
// time, and each of its steps can run twice, so recovering from a crash is the
// same code as the first attempt.
package deployment

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/plugin"
	"berth/internal/repository"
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

// Snapshot is everything that decides how an Agent runs, apart from the values
// of its Secrets.
type Snapshot struct {
	Values         json.RawMessage              `json:"values"`
	SecretBindings configuration.SecretBindings `json:"secretBindings"`
	HarnessAuth    *agent.HarnessAuth           `json:"harnessAuth"`
	ExecutionMode  compute.Mode                 `json:"executionMode"`
	NativeAdmin    bool                         `json:"nativeAdmin"`
	Plugins        plugin.Selections            `json:"plugins,omitempty"`
	// Servers holds each MCP server among the Plugins, by ID, as it was registered then.
	Servers      map[string]Server    `json:"mcpServers,omitempty"`
	Repositories []repository.Binding `json:"repositories,omitempty"`
	// AgentManager is whether the runtime is offered that tool. What a call may do is not frozen.
	AgentManager bool `json:"agentManager,omitempty"`
}

// Server is a frozen MCP server. One that is not enabled has only its name.
type Server struct {
	Name     string `json:"name"`
	URL      string `json:"url,omitempty"`
	SecretID string `json:"secretId,omitempty"`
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

// SecretIDs lists the Secrets whose values the runtime is given.
func (s Snapshot) SecretIDs() []string {
	ids := slices.Collect(maps.Values(s.SecretBindings.SecretIDs()))
	ids = append(ids, s.HarnessAuth.SecretID())
	for _, server := range s.Servers {
		ids = append(ids, server.SecretID)
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" })
}

// Text lays the settings out one to a line, for people to read and compare.
func (s Snapshot) Text() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(s) // Values were JSON when they were admitted.
	return text.String()
}

func (s Snapshot) same(other Snapshot) bool { return s.Text() == other.Text() }
