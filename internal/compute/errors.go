package compute

import (
	"errors"
	"fmt"

	"berth/internal/fault"
	"berth/internal/naming"
)

// ErrNotManaged means that something at an Agent's place lacks Berth's ownership
// record, or that the record names another Agent. It comes as a [*ForeignError].
var ErrNotManaged = errors.New("not managed by Berth")

// ForeignError is an [ErrNotManaged] that names what was found.
type ForeignError struct {
	// What is like "directory /data/agents/agt_1" or "Secret agents/agt-1".
	What string
}

func (e *ForeignError) Error() string { return e.What + ": " + ErrNotManaged.Error() }
func (e *ForeignError) Unwrap() error { return ErrNotManaged }

// Foreign returns what an [ErrNotManaged] is about, or nothing for any other error.
func Foreign(err error) string {
	if foreign, ok := errors.AsType[*ForeignError](err); ok {
		return foreign.What
	}
	return ""
}

// InTheWay words an [ErrNotManaged] for someone who wanted to deploy, restore or the like.
func InTheWay(err error, verb string) *fault.Error {
	return fault.New(fault.AgentNotManaged, "The %s is in this Agent's place, and Berth did not make it. Move it away and %s again", Foreign(err), verb)
}

// ErrUnreachable is the cause of a fault from a driver that has lost touch with
// where its Agents run. That is no reason to give work up: [Driver.Prepare] ends
// in it for as long as the outage lasts.
var ErrUnreachable = errors.New("out of reach")

// Why a workspace file cannot be used.
var (
	// ErrNotPlainFile means that the Agent has put a link, a directory or a
	// special file in its place.
	ErrNotPlainFile = errors.New("not a plain file")
	// ErrTooLarge means that it is longer than the caller's limit.
	ErrTooLarge = errors.New("file is too large")
)

// ErrNotRunning is how [Driver.Dial] fails when there is no process.
var ErrNotRunning = fault.New(fault.DependencyUnavailable, "The Agent is not running")

// NotAnswering is how [Driver.Dial] fails when there is one.
func NotAnswering(cause error) error {
	return fault.New(fault.DependencyUnavailable, "The Agent is not answering. Try again in a moment").Because(cause)
}

// CheckID refuses what is not an Agent's ID, and so could name something else.
func CheckID(agentID string) error {
	if !naming.IsID("agt", agentID) {
		return fmt.Errorf("%q is not an Agent ID", agentID)
	}
	return nil
}
