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
	Unknown         Status = "unknown"
)

// Statuses lists every Status.
func Statuses() []Status {
	return []Status{NotDeployed, Deploying, Running, Degraded, Stopped, Failed, Deleting, DeletionBlocked, Unknown}
}

var statusLabels = map[Status]string{
	NotDeployed: "Not deployed", Deploying: "Deploying", Running: "Running", Degraded: "Degraded",
	Stopped: "Stopped", Failed: "Failed", Deleting: "Deleting", DeletionBlocked: "Deletion blocked", Unknown: "Status unknown",
}

// Label is the status for people.
func (s Status) Label() string { return statusLabels[s] }

// Runtime is what is observed of an Agent.
type Runtime struct {
	Status Status `json:"status"`
	// Reason explains Degraded, Failed and Unknown, and a restart for memory of one that is Running.
	Reason string `json:"reason,omitempty"`
	// NeedsRedeploy means that a Secret's value was replaced since it started.
	NeedsRedeploy bool `json:"needsRedeploy"`
	// DeployedWith is the release that the active version's deploy was checked with.
	DeployedWith string `json:"deployedWith,omitempty"`
	// Older means that the Agent should run, and that Berth no longer pins DeployedWith.
	Older bool `json:"olderRuntime"`
}

// Inactivity says, after "This Agent", why one that is not Running can take no work.
func (r Runtime) Inactivity() string {
	if r.Status == Unknown {
		return "is out of reach"
	}
	return "is not running"
}

// Settled reports whether nothing is under way that will change the status.
func (a Agent) Settled() bool {
	switch a.Runtime.Status {
	case Deploying, Degraded, Deleting, Unknown:
		return false
	default:
		return !a.Stopping()
	}
}

// Stopping reports whether a stop was asked for and the process is still there.
func (a Agent) Stopping() bool {
	return a.DesiredState == ShouldStop && (a.Runtime.Status == Running || a.Runtime.Status == Degraded)
}

// record holds the stored facts that bear on a status, and on a place in a list.
type record struct {
	ageKey          string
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
	case seen.Phase == compute.Unknown && a.ActiveRevisionID != "":
		return Unknown, seen.Obstacle
	}
	if status, reason = statusOfProcess(seen); status != "" {
		return status, reason
	}
	switch {
	case a.stored.failure != "":
		return Failed, a.stored.failure
	case seen.Phase == compute.Starting && a.DesiredState == ShouldStop:
		return Degraded, "The runtime was still starting when it was told to stop"
	case a.DesiredState == ShouldRun:
		// The active version is being started again.
		return Deploying, ""
	case seen.Phase == compute.Stopping:
		return Degraded, "The runtime has been told to stop, and is still there"
	case a.ActiveRevisionID == "":
		return NotDeployed, ""
	}
	return Stopped, ""
}

// statusOfProcess returns nothing where what is seen does not settle the status.
func statusOfProcess(seen compute.Observation) (status Status, reason string) {
	switch {
	case seen.Phase == compute.Ready && seen.OutOfMemory:
		return Running, "The runtime " + seen.LastExit + ". Berth started it again"
	case seen.Phase == compute.Ready:
		return Running, ""
	case seen.Phase == compute.CrashLoop:
		return Failed, "The runtime keeps crashing. It last " + seen.LastExit
	case seen.Phase == compute.Stuck:
		return Failed, seen.Obstacle
	case seen.Phase == compute.Starting && seen.Obstacle != "":
		return Degraded, seen.Obstacle
	case seen.Phase == compute.Unhealthy && seen.OutOfMemory:
		return Degraded, "The runtime is not answering. It last " + seen.LastExit + ". Berth restarts it if it exits"
	case seen.Phase == compute.Unhealthy:
		return Degraded, "The runtime is not answering its health check. Berth restarts it if it exits"
	}
	return "", ""
}
