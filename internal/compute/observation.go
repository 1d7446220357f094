package compute

// Phase is the observed state of an Agent's process.
type Phase int

// The phases of a process.
const (
	// Absent: nothing runs, and nothing will until the next Start.
	Absent Phase = iota
	// Starting: launched by Start and not yet ready.
	Starting
	// Ready: its health check passes.
	Ready
	// Unhealthy: it stopped answering, or it exited and is being restarted.
	Unhealthy
	// CrashLoop: it keeps exiting, and needs a person.
	CrashLoop
	// Stuck: it cannot be launched until a person removes the Obstacle.
	Stuck
	// Stopping: it has been told to stop, and is still there.
	Stopping
	// Unknown: the driver cannot see it, and the Obstacle says why.
	Unknown
)

// Observation is what a driver sees of an Agent now.
type Observation struct {
	Phase Phase
	// LastExit says how the process last ended by itself since Start, such as
	// "exited with status 78". It is empty if it never did.
	LastExit string
	// OutOfMemory means that LastExit was for passing the [MemoryLimit].
	OutOfMemory bool
	// Obstacle says what keeps the process from running or from being seen, in
	// sentences without a last full stop. One that holds up Starting may pass.
	Obstacle string
}
