package legacy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/naming"
	"berth/internal/workspace"
)

// Source is the part of an OpenClaw home that an import needs, in a form that
// can be sent to a server. It holds keys.
type Source struct {
	Files   map[string]string `json:"files" doc:"The text of each file, by its path in the home. openclaw.json is required."`
	Dir     string            `json:"dir,omitempty" doc:"Where the home is, so that absolute paths in its settings can be followed."`
	Skipped []Omission        `json:"skipped,omitempty" doc:"What the sender did not read, to be listed in the report."`
}

// Omission is something in a home that is not carried over. It quotes no key.
type Omission struct {
	// Agents has the IDs of the agents that it concerns, unless that is all of them.
	Agents []string `json:"agents,omitempty"`
	What   string   `json:"what"`
	Reason string   `json:"reason"`
}

// Contents is a home as OpenClaw would understand it.
type Contents struct {
	// Settings have their includes in place.
	Settings *jsondoc.Value
	// Variables are those of the home's .env.
	Variables map[string]string
	Agents    []Resident
	Omissions []Omission

	// secretFiles has the text of each secrets provider that reads a file of the home.
	secretFiles map[string]string
}

// Resident is an agent of a home.
type Resident struct {
	ID, Name string
	// Entry is its own settings. It is nil for an agent that has a directory only.
	Entry *jsondoc.Value
	// IsDefault marks the one that answers whatever is not bound to another.
	IsDefault bool
	// Workspace is the directory in the home that Files are from.
	Workspace string
	Files     workspace.Files
	// Profiles are its own auth profiles, then those that it shares.
	Profiles []Profile
}

// Pasted is the home that has nothing but the given settings.
func Pasted(settings string) Source { return Source{Files: map[string]string{settingsFile: settings}} }

// Collect reads a home, given its directory or its openclaw.json. Settings under
// another name, with the files that they include, and archives are read too.
func Collect(ctx context.Context, path string) (Source, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return Source{}, cannotRead(path, err)
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return Source{}, cannotRead(path, err)
	}
	dir, name := resolved, settingsFile
	if !info.IsDir() {
		dir, name = filepath.Dir(resolved), filepath.Base(resolved)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return Source{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Source{}, cannotRead(path, err)
	}
	defer root.Close()

	if info.Mode().IsRegular() && isArchive(name) {
		archive, err := root.Open(name)
		if err != nil {
			return Source{}, cannotRead(path, err)
		}
		defer archive.Close()
		return Unpack(ctx, Upload{name, io.NewSectionReader(archive, 0, info.Size())})
	}
	r := newReader(root.FS(), filepath.ToSlash(dir), name)
	_, err = r.read(ctx)
	return r.source(), err
}

// Source reads the home that Berth was given.
func (s *Service) Source(ctx context.Context, actor access.Actor) (Source, error) {
	if err := s.Access.Require(ctx, actor, access.Administer, access.Installation()); err != nil {
		return Source{}, err
	}
	if s.Dir == "" {
		return Source{}, fault.New(fault.NotFound, "Berth was started without --openclaw-home, so it knows of no agents that are run by hand")
	}
	return Collect(ctx, s.Dir)
}

// Read applies the same rules and limits as [Collect], whoever made the Source.
func (s Source) Read(ctx context.Context) (Contents, error) {
	var packed packer
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		if !fs.ValidPath(name) || !isPlainPath(name) {
			return Contents{}, fault.Invalid("", "Name each file by its path in the home, such as workspace/SOUL.md. “%s” is not one", naming.Shorten(name, naming.MaxLength))
		}
		if err := packed.addText(name, s.Files[name]); err != nil {
			return Contents{}, err
		}
	}
	files, err := packed.open()
	if err != nil {
		return Contents{}, err
	}
	r := newReader(files, s.Dir, settingsFile)
	for _, skipped := range s.Skipped {
		r.omit(skipped)
	}
	return r.read(ctx)
}

func cannotRead(name string, err error) error {
	return fault.Invalid("", "Berth cannot read %s. %s", name, whyUnread(err))
}

// whyUnread words a failed read, with its fix.
func whyUnread(err error) string {
	known, _ := errors.AsType[*fault.Error](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "There is no such file"
	case errors.Is(err, fs.ErrPermission):
		return "Reading it is not permitted. Change its owner or mode"
	}
	return cmp.Or(known, fault.New(fault.InvalidRequest, "It is damaged, or is not an ordinary file")).Message
}
