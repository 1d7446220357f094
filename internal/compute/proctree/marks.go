package proctree

import (
	"bytes"
	"fmt"
	"slices"
)

// Marks lists, once each, the variables beginning with prefix that the
// machine's processes carry.
func Marks(prefix string) ([]string, error) {
	all, err := describeAll()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	var marks []string
	for _, p := range all {
		for variable := range bytes.SplitSeq(environment(p.PID), []byte{0}) {
			if bytes.HasPrefix(variable, []byte(prefix)) {
				marks = append(marks, string(variable))
			}
		}
	}
	slices.Sort(marks)
	return slices.Compact(marks), nil
}
