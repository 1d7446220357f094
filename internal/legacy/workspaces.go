package legacy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"berth/internal/jsondoc"
	"berth/internal/workspace"
)

// The limits on the workspace files of all of a home's agents together. They
// leave room for the settings in one request.
const (
	MaxWorkspaceFiles = 2000
	MaxWorkspaceSize  = 4 << 20
	// maxListed bounds the look through one workspace.
	maxListed = 20_000
)

// unwanted gives the reason for what is left out of a workspace by its name.
var unwanted = map[string]string{
	".git":         "Git's own records are not carried over. Register the repository in Berth to give it to the Agent",
	".openclaw":    "It is OpenClaw's own state",
	"node_modules": "Installed packages are not carried over. The Agent can install them again",
	".venv":        "Installed packages are not carried over. The Agent can install them again",
	variablesFile:  "It may hold keys. Move those into the home's .env, and import again",
	profilesFile:   "It holds keys",
	settingsFile:   "It may hold keys",
}

// candidate is a file of a workspace that has not been read yet.
type candidate struct {
	owner *Resident
	name  string
}

// rank puts first what an Agent would miss most, so that a limit takes other files.
func (c candidate) rank() int {
	switch top, _, nested := strings.Cut(c.name, "/"); {
	case !nested && path.Ext(top) == ".md":
		return 0
	case top == "memory":
		return 1
	case top == "skills":
		return 2
	}
	return 3
}

func (r *reader) workspaces(ctx context.Context, settings *jsondoc.Value, agents []Resident) {
	for i := range agents {
		agents[i].Workspace, agents[i].Files = r.workspaceOf(settings, agents[i]), workspace.Files{}
	}
	var found []candidate
	for i := range agents {
		if agents[i].Workspace != "" {
			found = append(found, r.list(&agents[i], agents)...)
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(a.rank(), b.rank()) })

	var count, size int
	over := map[string]int{}
	for _, c := range found {
		if count == MaxWorkspaceFiles || size > MaxWorkspaceSize || ctx.Err() != nil {
			over[c.owner.ID]++
			continue
		}
		name := path.Join(c.owner.Workspace, c.name)
		switch text, err := r.text(name); {
		case err != nil:
			r.note(name, whyUnread(err), c.owner.ID)
		case !isText(text):
			r.note(name, "Only UTF-8 text is carried over", c.owner.ID)
		case len(text) > workspace.MaxFileSize && slices.Contains(workspace.Names(), c.name):
			r.note(name, "It is larger than 64 KiB, so the Agent gets Berth's default. Shorten it, and import again", c.owner.ID)
		case size+len(text) > MaxWorkspaceSize:
			size += len(text)
			over[c.owner.ID]++
		default:
			c.owner.Files[c.name], r.used[name] = text, text
			count, size = count+1, size+len(text)
		}
	}
	for _, a := range agents {
		if over[a.ID] > 0 {
			r.note(fmt.Sprintf("%d of the files in %s", over[a.ID], a.Workspace), fmt.Sprintf(
				"One import carries %d files and %d MiB: first the instructions, then memory, then skills", MaxWorkspaceFiles, MaxWorkspaceSize>>20), a.ID)
		}
	}
}

// workspaceOf follows OpenClaw's rule. It returns nothing if the home has no such directory.
func (r *reader) workspaceOf(settings *jsondoc.Value, a Resident) string {
	written, own := a.Entry.At("workspace").Text(), "workspace-"+a.ID
	switch shared := settings.At("agents", "defaults", "workspace").Text(); {
	case written != "":
	case a.IsDefault:
		written = cmp.Or(shared, "workspace")
	case shared != "":
		written = shared + "/" + a.ID
	default:
		written = own
	}
	name, inside := r.locate(written, ".")
	if !inside {
		name = own
	}
	switch info, err := r.stat(name); {
	case err == nil && info.IsDir():
		return name
	case !inside:
		r.note("The workspace "+written, "It is outside the home. Copy it into the home as "+own+", and import again", a.ID)
	case err == nil || errors.Is(err, fs.ErrNotExist):
		r.note("The workspace", "There are no files at "+name+", so the Agent starts with Berth's defaults. To keep its own, import the whole home", a.ID)
	default:
		r.note("The workspace", whyUnread(err), a.ID)
	}
	return ""
}

// list goes through a workspace level by level, so that one deep directory
// cannot hide the rest. It passes over the workspaces of others.
func (r *reader) list(owner *Resident, agents []Resident) (found []candidate) {
	listed := 0
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		dir := path.Join(owner.Workspace, queue[0])
		if listed > maxListed {
			r.note("The deeper directories of "+owner.Workspace, fmt.Sprintf("Berth looks at the first %d entries of a workspace", maxListed), owner.ID)
			break
		}
		entries, err := fs.ReadDir(r.files, dir)
		if err != nil {
			r.note(dir, whyUnread(err), owner.ID)
		}
		listed += len(entries)
		for _, entry := range entries {
			name, inHome := path.Join(queue[0], entry.Name()), path.Join(dir, entry.Name())
			switch reason := whyUnwanted(entry.Name()); {
			case slices.ContainsFunc(agents, func(a Resident) bool { return a.Workspace == inHome }):
			case reason != "":
				r.note(inHome, reason, owner.ID)
			case !isPlainPath(inHome):
				r.note(inHome, "Its name is too long, or has a character that is not allowed. Rename it", owner.ID)
			case entry.IsDir():
				queue = append(queue, name)
			default:
				found = append(found, candidate{owner, name})
			}
		}
	}
	return found
}

func whyUnwanted(name string) string {
	if strings.HasPrefix(name, variablesFile+".") {
		name = variablesFile
	}
	return unwanted[name]
}
