package worktree

import (
	"context"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/redact"
)

// Limits on a diff. What is beyond one is summarized.
const (
	maxListed = 1000
	// maxPatches is how many files' changes one Diff holds.
	maxPatches    = 50
	maxPatchLines = 2000
	// These two are also in the scripts.
	maxPatchBytes = 128 << 10
	maxFileBytes  = 1 << 20
)

// Diff is how a worktree differs from the commit at which it left its base
// branch: committed, uncommitted and untracked changes together.
type Diff struct {
	Files []File `json:"files"`
	// IsCut means that there are more files than are listed.
	IsCut bool `json:"truncated"`
}

// File is one changed file.
type File struct {
	Path    string     `json:"path"`
	OldPath string     `json:"oldPath,omitempty" doc:"Its name before it was renamed."`
	Status  FileStatus `json:"status"`
	Added   int        `json:"added"`
	Removed int        `json:"removed"`
	Patch   string     `json:"patch,omitempty" doc:"Its hunks, as in a unified diff."`
	Omitted Omission   `json:"omitted,omitempty" doc:"Why there is no patch."`
	Bytes   int        `json:"bytes,omitempty" doc:"The size of a file whose lines were not counted."`

	// names are the old and the new one, as git has them.
	names [2]string
}

// FileStatus is what happened to a file.
type FileStatus string

// The statuses of a file.
const (
	Added    FileStatus = "added"
	Modified FileStatus = "modified"
	Renamed  FileStatus = "renamed"
	Removed  FileStatus = "removed"
)

// Omission is why a file's changes are not in a [Diff].
type Omission string

// The omissions.
const (
	Binary   Omission = "binary"
	TooLarge Omission = "too_large"
	// NoRoom is a file whose changes can be asked for by its path.
	NoRoom Omission = "no_room"
)

// Diff returns a worktree's changes, or with a path only that file's.
func (s *Service) Diff(ctx context.Context, actor access.Actor, namespaceID, agentID, id, path string) (diff Diff, err error) {
	a, err := s.Agents.GetFor(ctx, actor, access.Operate, namespaceID, agentID)
	if err != nil {
		return diff, err
	}
	w, err := s.Load(ctx, agentID, id)
	if err != nil {
		return diff, err
	}
	// What a blocked worktree holds may decide whether to force its deletion.
	if err := a.RequireActive(); err != nil || w.State != Ready && w.State != Blocked {
		return diff, fault.Join(err, w.requireReady())
	}
	mask, err := s.redactor(ctx, agentID)
	if err != nil {
		return diff, err
	}
	listing, err := s.read(ctx, w, "changed")
	if err != nil {
		return diff, err
	}
	files := parseListing(listing, mask)
	if path != "" {
		files = slices.DeleteFunc(files, func(f File) bool { return f.Path != path })
	}
	diff = Diff{Files: files[:min(len(files), maxListed)], IsCut: len(files) > maxListed}
	return diff, s.addPatches(ctx, w, diff.Files, mask)
}

// read runs a script that needs the worktree's directory.
func (s *Service) read(ctx context.Context, w Worktree, name string, args ...string) (*fields, error) {
	const noDirectory = 10
	output, err := s.git(ctx, w.AgentID, lookTimeout, script(name, append(w.args(), args...)...))
	if exitStatus(err) == noDirectory || lacksWorkspace(err) {
		w.State = Stale
		return nil, w.requireReady()
	}
	return &fields{output}, s.explain(ctx, w.AgentID, err, fault.ResourceConflict, "Git could not read the worktree")
}

// parseListing reads "git diff -z --raw --numstat": a record of the first kind
// for each file, and then one of the second, in the same order.
func parseListing(said *fields, mask *redact.Redactor) []File {
	files, counted := []File{}, 0
	for said.more() {
		record := said.next()
		if strings.HasPrefix(record, ":") {
			if file := parseRaw(record, said, mask); file.Path != "" {
				files = append(files, file)
			}
			continue
		}
		counts := strings.SplitN(record, "\t", 3)
		if len(counts) < 3 || counted == len(files) {
			break
		}
		if counts[2] == "" {
			_, _ = said.next(), said.next() // The names of a renamed file.
		}
		files[counted].count(counts[0], counts[1])
		counted++
	}
	return files
}

func parseRaw(record string, said *fields, mask *redact.Redactor) File {
	name := said.next()
	file := File{Status: Modified, Omitted: NoRoom, names: [2]string{name, name}}
	switch letter := record[strings.LastIndexByte(record, ' ')+1:]; {
	case letter == "A":
		file.Status = Added
	case letter == "D":
		file.Status = Removed
	case strings.HasPrefix(letter, "R"):
		file.Status, file.OldPath, file.names[1] = Renamed, mask.String(printable(name)), said.next()
	}
	file.Path = mask.String(printable(file.names[1]))
	return file
}

func (f *File) count(added, removed string) {
	switch f.Added, f.Removed = number(added), number(removed); {
	case added == "-":
		f.Omitted = Binary
	case f.Added+f.Removed > maxPatchLines:
		f.Omitted = TooLarge
	case f.Added+f.Removed == 0:
		f.Omitted = ""
	}
}

// addPatches fills in as many files as there is room for.
func (s *Service) addPatches(ctx context.Context, w Worktree, files []File, mask *redact.Redactor) error {
	const maxTotalLines = 3 * maxPatchLines
	var (
		wanted []*File
		args   []string
		lines  int
	)
	for i := range files {
		f := &files[i]
		fits := f.Omitted == Binary || f.Omitted == NoRoom && lines+f.Added+f.Removed <= maxTotalLines
		if fits && len(wanted) < maxPatches && len(f.names[0])+len(f.names[1]) <= maxPath {
			wanted, args, lines = append(wanted, f), append(args, string(f.Omitted), f.names[0], f.names[1]), lines+f.Added+f.Removed
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	said, err := s.read(ctx, w, "patches", args...)
	if err != nil {
		return err
	}
	for _, f := range wanted {
		if said.more() {
			f.fill(said.next(), mask)
		}
	}
	return nil
}

// fill takes a binary file's size, or another's patch.
func (f *File) fill(answer string, mask *redact.Redactor) {
	_, hunks, hasHunks := strings.Cut(answer, "\n@@")
	switch {
	case f.Omitted == Binary:
		if f.Bytes = number(answer); f.Bytes > maxFileBytes {
			f.Omitted = TooLarge
		}
	case len(answer) > maxPatchBytes || strings.Count(hunks, "\n") > 2*maxPatchLines:
		f.Omitted = TooLarge
	case hasHunks:
		f.Omitted, f.Patch = "", mask.String(printable("@@"+hunks))
	default:
		f.Omitted = ""
	}
}
