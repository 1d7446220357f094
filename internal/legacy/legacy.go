// Package legacy knows the home of an OpenClaw that someone runs by hand. It lists
// the agents there, which are in no Namespace, and reads what an import needs.
// It never writes to a home.
package legacy

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/naming"
)

const (
	settingsFile = "openclaw.json"
	// defaultAgent is the one that OpenClaw runs when its settings list none.
	defaultAgent = "main"
)

// Agent is one that OpenClaw runs by itself.
type Agent struct {
	// ID is what OpenClaw calls it.
	ID            string `json:"id"`
	Name          string `json:"name,omitempty"`
	ImportCommand string `json:"importCommand"`
}

// Home is what Berth could read of an OpenClaw home.
type Home struct {
	Dir    string  `json:"dir"`
	Agents []Agent `json:"agents"`
	// Problem says why the list may be short.
	Problem string `json:"problem,omitempty"`
}

// Service holds the operations on hand-run agents.
type Service struct {
	Access *access.Control
	// Dir is empty if Berth was given no OpenClaw home.
	Dir string
}

// Get reads the home as it is now.
func (s *Service) Get(ctx context.Context, actor access.Actor) (Home, error) {
	if err := s.Access.Require(ctx, actor, access.Administer, access.Installation()); err != nil {
		return Home{}, err
	}
	return s.read(), nil
}

// Refuse returns the refusal to change a hand-run agent. It is nil if none has
// that name, or if actor may not know of them.
func (s *Service) Refuse(ctx context.Context, actor access.Actor, name string) error {
	if sees, err := s.Access.Allows(ctx, actor, access.Administer, access.Installation()); err != nil || !sees {
		return err
	}
	for _, a := range s.read().Agents {
		if key := naming.Key(name); key == naming.Key(a.ID) || a.Name != "" && key == naming.Key(a.Name) {
			return fault.New(fault.AgentNotImported,
				"“%s” is run by hand from %s and is in no Namespace, so nothing was touched. To manage it with Berth, run “%s”", name, s.Dir, a.ImportCommand)
		}
	}
	return nil
}

func (s *Service) read() Home {
	home := Home{Dir: s.Dir, Agents: []Agent{}}
	if s.Dir == "" {
		return home
	}
	names, problem := roster(filepath.Join(s.Dir, settingsFile))
	home.Problem = problem
	// Each agent that has run has a directory, also one that an included file lists.
	directories, _ := os.ReadDir(filepath.Join(s.Dir, "agents")) // A home need not have any.
	for _, entry := range directories {
		if _, listed := names[entry.Name()]; entry.IsDir() && !listed {
			names[entry.Name()] = ""
		}
	}
	for _, id := range slices.Sorted(maps.Keys(names)) {
		if naming.Check("ID", id) == nil {
			command := "berth import " + shellWord(s.Dir) + " --name " + shellWord(id)
			home.Agents = append(home.Agents, Agent{id, naming.Shorten(names[id], naming.MaxLength), command})
		}
	}
	return home
}

// roster returns the name of each agent in OpenClaw's settings, by ID.
func roster(path string) (names map[string]string, problem string) {
	names = map[string]string{}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return names, "There is no " + path
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > jsondoc.MaxSize) {
		return names, path + " is too large, or is not a file"
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return names, "Berth cannot read " + path + ". Let the user that it runs as read that file"
	}
	doc, err := jsondoc.ParseFlawed(string(text))
	if err != nil {
		return names, path + " is not JSON5. " + fault.From(err).Message
	}
	// The list is worth having even if an include is at fault.
	settings := doc.Root()
	if whole, err := newReader(os.DirFS(filepath.Dir(path)), filepath.Dir(path), settingsFile).settings(); err == nil {
		settings = whole
	}
	for _, entry := range settings.At("agents", "entries").Children() {
		if entry.Key() != includeKey {
			names[entry.Key()] = entry.At("name").Text()
		}
	}
	// This is how older versions list them.
	for _, entry := range settings.At("agents", "list").Children() {
		names[entry.At("id").Text()] = entry.At("name").Text()
	}
	if len(names) == 0 {
		names[defaultAgent] = ""
	}
	return names, ""
}

// shellWord quotes text for a command that a person will paste, if it needs that.
func shellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
