package proctree

import (
	"fmt"
	"maps"
	"slices"
)

// Memory returns the bytes that each tree's processes hold, from one look at the
// machine. It is all zeros unless [MeasuresMemory].
func Memory(trees ...*Tree) ([]int64, error) {
	all, err := describeAll()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	environments := make(map[int][]byte, len(all))
	for _, p := range all {
		environments[p.PID] = environment(p.PID)
	}
	held := make([]int64, len(trees))
	for i, tree := range trees {
		// On a copy, since the tree may have learned of a process after that look.
		for _, p := range tree.clone().members(slices.Clone(all), func(pid int) []byte { return environments[pid] }) {
			held[i] += memoryOf(p.PID)
		}
	}
	return held, nil
}

func (t *Tree) clone() *Tree {
	t.mu.Lock()
	defer t.mu.Unlock()
	return &Tree{marks: t.marks, known: maps.Clone(t.known)}
}
