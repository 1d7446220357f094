package soak

import (
	"maps"
	"slices"
)

// The facts of an Agent. Those that end in a space are followed by a name or an ID.
const (
	factPlace    = "place"
	factName     = "name"
	factValues   = "Configuration"
	factFile     = "workspace file"
	factDesired  = "desired state"
	factVersion  = "version "
	factWorktree = "worktree "
	factTurn     = "chat turn "
)

// Values of facts.
const (
	absent  = ""
	present = "present"
	listed  = "listed"
	trashed = "in the trash"
	running = "running"
	stopped = "stopped"
)

// ledger holds the values that each fact may have by what a client was told: one
// after an acknowledged write, and one more for each whose outcome is in doubt.
type ledger map[string][]string

// record notes a write that ended with err, and returns err.
func (l ledger) record(err error, fact string, values ...string) error {
	switch {
	case err == nil:
		l[fact] = values
	case !isRefusal(err):
		l[fact] = append(l.allowed(fact), values...)
	}
	return err
}

func (l ledger) allowed(fact string) []string {
	if values, known := l[fact]; known {
		return values
	}
	return []string{absent}
}

// reconcile compares facts with what Berth now says, which settles those in doubt.
func (l ledger) reconcile(owner string, claimed map[string]string) (found []violation) {
	for _, fact := range slices.Sorted(maps.Keys(claimed)) {
		if !slices.Contains(l.allowed(fact), claimed[fact]) {
			found = append(found, violated(lostWrite, "the %s of %s is %q, and should be one of %q", fact, owner, claimed[fact], l.allowed(fact)))
			continue
		}
		l[fact] = []string{claimed[fact]}
	}
	return found
}
