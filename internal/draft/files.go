package draft

import (
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/plaintext"
	"berth/internal/workspace"
)

// EditFile is typing in a workspace file. The text is checked on submit.
type EditFile struct{ Name, Text string }

func (a EditFile) apply(d Draft) (Draft, error) {
	if slices.Contains(workspace.Names(), a.Name) {
		d.Files = with(d.Files, a.Name, plaintext.Normalize(a.Text))
	}
	return d, nil
}

func (d Draft) completeFiles() (workspace.Files, error) {
	files, err := workspace.Complete(d.Files)
	return files, fault.Move(err, func(path string) string { return string(FileField(strings.TrimPrefix(path, "/"))) })
}
