package importing

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/legacy"
	"berth/internal/redact"
)

// maxLeftOut keeps the report on generated settings readable.
const maxLeftOut = 500

func (p *plan) report() Report {
	r := Report{Secrets: []ImportedSecret{}, LeftOut: p.omissions(), Problems: []fault.Detail{}}
	for _, a := range p.agents {
		imported := ImportedAgent{
			ID: a.savedID, OpenClawID: a.ID, Name: a.name, FreeName: a.freeName,
			Channels: a.channels(), Files: len(a.Files), MemoryFiles: a.memoryFiles(),
		}
		if a.model.Model != "" {
			imported.Model = a.model.Ref()
		}
		if a.modelKey != nil {
			imported.ModelKey = a.modelKey.Name
		}
		r.Agents = append(r.Agents, imported)
	}
	for _, k := range p.keys.all {
		k.Agents = []string{}
		for _, a := range p.agents {
			if a.uses(k) {
				k.Agents = append(k.Agents, a.ID)
			}
		}
		r.Secrets = append(r.Secrets, k.ImportedSecret)
	}
	return r
}

// omissions lists each thing once, with the chosen agents that it concerns.
func (p *plan) omissions() []legacy.Omission {
	merged, places, mask := []legacy.Omission{}, map[[2]string]int{}, p.keys.redactor()
	for _, o := range slices.Concat(p.leftOut, p.home.Omissions) {
		concerned := slices.DeleteFunc(p.ids(), func(id string) bool { return len(o.Agents) > 0 && !slices.Contains(o.Agents, id) })
		if i, known := places[[2]string{o.What, o.Reason}]; known {
			merged[i].Agents = append(merged[i].Agents, concerned...)
		} else if len(concerned) > 0 {
			places[[2]string{o.What, o.Reason}] = len(merged)
			merged = append(merged, legacy.Omission{Agents: concerned, What: o.What, Reason: o.Reason})
		}
	}
	if more := len(merged) - maxLeftOut; more > 0 {
		merged = append(merged[:maxLeftOut], legacy.Omission{What: fmt.Sprint(more, " more"), Reason: "Too much is left out to list it all"})
	}
	for i, o := range merged {
		if o.Agents = slices.Compact(slices.Sorted(slices.Values(o.Agents))); len(o.Agents) == len(p.agents) {
			o.Agents = nil
		}
		merged[i] = legacy.Omission{Agents: o.Agents, What: mask.String(o.What), Reason: mask.String(o.Reason)}
	}
	return merged
}

func (p *plan) ids() []string {
	ids := make([]string, len(p.agents))
	for i, a := range p.agents {
		ids[i] = a.ID
	}
	return ids
}

// hideKeys takes the keys out of workspace files, which the console shows and the Agent reads.
func (p *plan) hideKeys() {
	mask := p.keys.redactor()
	for _, a := range p.agents {
		var changed []string
		for name, text := range a.Files {
			if a.Files[name] = mask.String(text); a.Files[name] != text {
				changed = append(changed, name)
			}
		}
		for _, name := range slices.Sorted(slices.Values(changed)) {
			a.note("A key in "+path.Join(a.Workspace, name), "It is a Secret now, and the Agent's copy of the file has "+redact.Mask+" in its place")
		}
	}
}

func (a *newAgent) memoryFiles() (count int) {
	for name := range a.Files {
		if strings.EqualFold(name, "MEMORY.md") || strings.HasPrefix(name, "memory/") {
			count++
		}
	}
	return count
}

// StopFirst is the advice for a report that [Report.HasChannels].
const StopFirst = "Stop the OpenClaw that you run by hand before you deploy, or both will connect as the same bot"

// HasChannels reports whether any of the Agents would connect to a channel.
func (r Report) HasChannels() bool {
	return slices.ContainsFunc(r.Agents, func(a ImportedAgent) bool { return len(a.Channels) > 0 })
}

// State says whether the Secret is made by the import.
func (s ImportedSecret) State() string {
	if s.Existing {
		return "Already stored"
	}
	return "New"
}

// Group is everything that is left out for one reason.
type Group struct {
	What   []string
	Reason string
}

// ByReason groups what is left out, for people to read.
func (r Report) ByReason() (groups []Group) {
	for _, o := range r.LeftOut {
		if len(o.Agents) > 0 {
			o.What += " (" + strings.Join(o.Agents, ", ") + ")"
		}
		if i := slices.IndexFunc(groups, func(g Group) bool { return g.Reason == o.Reason }); i >= 0 {
			groups[i].What = append(groups[i].What, o.What)
		} else {
			groups = append(groups, Group{[]string{o.What}, o.Reason})
		}
	}
	return groups
}
