package legacy

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

// MaxAgents is the most agents that one home may have.
const MaxAgents = 32

var notInID = regexp.MustCompile(`[^a-z0-9_-]+`)

// AgentID is what OpenClaw makes of an ID as it was typed.
func AgentID(typed string) string {
	const maxLength = 64
	id := strings.Trim(notInID.ReplaceAllString(strings.ToLower(typed), "-"), "-")
	return cmp.Or(id[:min(len(id), maxLength)], defaultAgent)
}

// residents lists the agents in the settings, then those that have a directory only.
func (r *reader) residents(settings *jsondoc.Value) ([]Resident, error) {
	listed := slices.Clone(settings.At("agents", "entries").Children())
	// This is how older versions list them.
	for _, entry := range settings.At("agents", "list").Children() {
		listed = append(listed, entry.With(jsondoc.Path{"id"}, nil).Named(entry.At("id").Text()))
	}
	if len(listed) == 0 {
		listed = append(listed, jsondoc.NewObject().Named(defaultAgent))
	} else if len(listed) > MaxAgents {
		return nil, fault.Invalid("", "%s must list %d agents or fewer. Import them in parts", r.top, MaxAgents)
	}

	var agents []Resident
	has := func(id string) bool { return slices.ContainsFunc(agents, func(a Resident) bool { return a.ID == id }) }
	for _, entry := range listed {
		id := AgentID(entry.Key())
		if entry.Kind() != jsondoc.Object || has(id) {
			return nil, fault.Invalid("", "%s must list the agent “%s” once, as an object", r.top, id)
		}
		name := cmp.Or(entry.At("name").Text(), entry.At("identity", "name").Text())
		agents = append(agents, Resident{ID: id, Name: strings.Join(strings.Fields(name), " "), Entry: entry})
	}
	if i := slices.IndexFunc(agents, func(a Resident) bool { return a.Entry.At("default").IsTrue() }); i >= 0 {
		agents[i].IsDefault = true
	} else if len(agents) == 1 || settings.At("agents", "ownership").Text() != "explicit" {
		agents[0].IsDefault = true
	}

	if r.top == settingsFile {
		directories, _ := fs.ReadDir(r.files, "agents") // A home need not have any.
		for _, each := range directories {
			if id := each.Name(); each.IsDir() && id == AgentID(id) && !has(id) && len(agents) < MaxAgents {
				agents = append(agents, Resident{ID: id})
				// A Source holds only files, and its reader must find the directory too.
				r.used[path.Join("agents", id, ".keep")] = ""
			}
		}
	}
	return agents, nil
}

// stateDir is where an agent keeps its auth profiles and conversations.
func (r *reader) stateDir(a Resident) string {
	if own, inside := r.locate(a.Entry.At("agentDir").Text(), "."); inside {
		return own
	}
	return path.Join("agents", a.ID, "agent")
}

// otherState is what a home may hold besides settings, keys and workspaces.
var otherState = []struct{ name, reason string }{
	{"credentials", "Sign-ins and channel pairings belong to the OpenClaw that made them. List the people who may write under the channel's allowFrom"},
	{"cron", "Scheduled jobs are not carried over. Ask the Agent to set them up again"},
	{"devices", "Paired devices belong to the OpenClaw that paired them"},
	{"extensions", "Berth runs only the plugins that come with OpenClaw"},
	{"skills", "Skills that several agents share are not carried over. Copy them into skills/ in a workspace, and import again"},
	{sharedDatabase, "Scheduled jobs, paired devices and OpenClaw's other records are not carried over. API keys in its auth profiles are"},
}

func (r *reader) noteState(agents []Resident) {
	for _, state := range otherState {
		if _, err := r.stat(state.name); err == nil {
			r.note(state.name, state.reason)
		}
	}
	for _, a := range agents {
		for _, name := range []string{path.Join("agents", a.ID, "sessions"), path.Join(r.stateDir(a), agentDatabase)} {
			if _, err := r.stat(name); err == nil {
				r.note(name, "Sessions are not carried over, so the Agent starts with no conversations. What it wrote to its memory files stays", a.ID)
			}
		}
	}
}
