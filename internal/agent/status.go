package agent

import "berth/internal/compute"

// Status is how an Agent is doing. It is never stored: each read works it out
// from the record and from what the Compute Driver sees.
type Status string

// The statuses of an Agent.
const (
	NotDeployed     Status = "not_deployed"
	Deploying       Status = "deploying"
	Running         Status = "running"
	Degraded        Status = "degraded"
	Stopped         Status = "stopped"
	Failed          Status = "failed"
	Deleting        Status = "deleting"
	DeletionBlocked Status = "deletion_blocked"
)

var statusLabels = map[Status]string{
	NotDeployed: "Not deployed", Deploying: "Deploying", Running: "Running", Degraded: "Degraded",
	Stopped: "Stopped", Failed: "Failed", Deleting: "Deleting", DeletionBlocked: "Deletion blocked",
}

// Label is the status for people.
func (s Status) Label() string { return statusLabels[s] }

// Runtime is what is observed of an Agent.
type Runtime struct {
	Status Status `json:"status"`
	// Reason explains Degraded and Failed.
	Reason string `json:"reason,omitempty"`
	// NeedsRedeploy means that a Secret's value was replaced since it started.
	NeedsRedeploy bool `json:"needsRedeploy"`
}

// Settled reports whether nothing is under way that will change the status.
func (a Agent) Settled() bool {
	switch a.Runtime.Status {
	case Deploying, Degraded, Deleting:
		return false
	default:
		return !a.Stopping()
	}
}

// Stopping reports whether a stop was asked for and the process is still there.
func (a Agent) Stopping() bool {
	return a.DesiredState == ShouldStop && (a.Runtime.Status == Running || a.Runtime.Status == Degraded)
}

// record holds the stored facts that bear on a status.
type record struct {
	failure         string
	deletionBlocked bool
}

func statusOf(a Agent, seen compute.Observation) (status Status, reason string) {
	switch {
	case a.stored.deletionBlocked:
		return DeletionBlocked, ""
	case a.Lifecycle == BeingDeleted:
		return Deleting, ""
	case a.PendingRevisionID != "":
		return Deploying, ""
	case seen.Phase == compute.Ready:
		return Running, ""
	case seen.Phase == compute.CrashLoop:
		return Failed, "The runtime keeps crashing, so Berth stopped restarting it. It last " + seen.LastExit
	case seen.Phase == compute.Unhealthy:
		return Degraded, "The runtime is not answering its health check. Berth restarts it if it exits"
	case a.stored.failure != "":
		return Failed, a.stored.failure
	case seen.Phase == compute.Starting && a.DesiredState == ShouldStop:
		return Degraded, "The runtime was still starting when it was told to stop"
	case a.DesiredState == ShouldRun:
		// The active version is being started again.
		return Deploying, ""
	case a.ActiveRevisionID == "":
		return NotDeployed, ""
	}
	return Stopped, ""
}
