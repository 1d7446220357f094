// Package proctree finds and ends all the processes that belong together.
//
// A pid proves nothing once its process has gone, so none is ever stored.
// A process belongs to a [Tree] if it carries one of the tree's marks in its
// environment, which children inherit even when they detach or outlive Berth,
// or if its parent or the leader of its process group belongs.
package proctree

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
)

// Process is one live process.
type Process struct {
	PID, Parent int
	Name        string

	group int
	// started tells the process from a later one with the same pid.
	started int64
	// ended is set for a zombie, which holds nothing but its pid.
	ended bool
}

// Signal signals the process unless it has gone.
func (p Process) Signal(signal syscall.Signal) error {
	// On Linux the handle is a pidfd, so the pid cannot change hands between
	// the check and the signal.
	handle, err := os.FindProcess(p.PID)
	if err != nil {
		return err
	}
	defer handle.Release() //nolint:errcheck // It only closes the handle.
	if now, ok := describe(p.PID); !ok || now.started != p.started {
		return os.ErrProcessDone
	}
	return handle.Signal(signal)
}

// Tree is a set of related processes. It is safe for concurrent use.
type Tree struct {
	marks []string

	mu sync.Mutex
	// known maps the pids last seen to their start times. It keeps hold of a
	// process that has lost its parent, or its environment while exiting.
	known map[int]int64
}

// New returns the tree of the processes whose environment has any of marks,
// each of the form NAME=value.
func New(marks ...string) *Tree {
	return &Tree{marks: marks, known: map[int]int64{}}
}

// Adopt adds a child of the caller that has not been waited for yet.
func (t *Tree) Adopt(pid int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	child, _ := describe(pid)
	t.known[pid] = child.started
}

// List returns the tree's live processes, oldest first.
func (t *Tree) List() ([]Process, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	all, err := describeAll()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}

	members := t.members(all, environment)
	clear(t.known)
	for _, member := range members {
		t.known[member.PID] = member.started
	}
	members = slices.DeleteFunc(members, func(p Process) bool { return p.ended })
	slices.SortFunc(members, func(a, b Process) int {
		return cmp.Or(cmp.Compare(a.started, b.started), cmp.Compare(a.PID, b.PID))
	})
	return members, nil
}

func (t *Tree) members(all []Process, environmentOf func(pid int) []byte) []Process {
	for _, p := range all {
		if t.marked(environmentOf(p.PID)) {
			t.known[p.PID] = p.started
		} else if t.known[p.PID] != p.started {
			delete(t.known, p.PID) // A stranger has the pid now.
		}
	}
	knows := func(pid int) bool { _, ok := t.known[pid]; return ok }
	for grew := true; grew; {
		grew = false
		for _, p := range all {
			if !knows(p.PID) && (knows(p.Parent) || knows(p.group)) {
				t.known[p.PID], grew = p.started, true
			}
		}
	}
	return slices.DeleteFunc(all, func(p Process) bool { return !knows(p.PID) })
}

func (t *Tree) marked(variables []byte) bool {
	for variable := range bytes.SplitSeq(variables, []byte{0}) {
		if slices.Contains(t.marks, string(variable)) {
			return true
		}
	}
	return false
}
