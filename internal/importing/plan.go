package importing

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/fault"
	"berth/internal/legacy"
	"berth/internal/naming"
	"berth/internal/plugin"
)

// plan is one import before anything is written.
type plan struct {
	*Service
	actor       access.Actor
	namespaceID string

	home legacy.Contents
	// shipped has the IDs of OpenClaw's own plugins. It is nil until that is installed.
	shipped   []string
	variables variables
	agents    []*newAgent
	keys      keyring
	leftOut   []legacy.Omission
	// substituted counts the bytes that variables have added to the settings.
	substituted int
}

func (s *Service) plan(ctx context.Context, actor access.Actor, namespaceID string, in Input) (_ *plan, err error) {
	if err := s.Admit(ctx, actor, namespaceID); err != nil {
		return nil, err
	}
	p := &plan{Service: s, actor: actor, namespaceID: namespaceID, keys: keyring{byValue: map[string]*key{}}}
	if p.home, err = in.Source.Read(ctx); err != nil {
		return nil, fault.Under(SourcePath, err)
	}
	if err := p.choose(in); err != nil {
		return nil, err
	}
	if err := p.learnPlugins(); err != nil {
		return nil, err
	}
	p.variables = variablesOf(p.home)
	for _, a := range p.agents {
		if err := a.convert(ctx); err != nil {
			return nil, err
		}
	}
	if len(p.keys.all) > maxKeys {
		return nil, fault.Invalid(SourcePath, "One import makes %d Secrets or fewer. Remove the keys that are not needed, or import fewer agents at once", maxKeys)
	}
	p.hideKeys()
	return p, p.matchSecrets(ctx)
}

// Admit refuses someone who may import nothing, before their files are read.
func (s *Service) Admit(ctx context.Context, actor access.Actor, namespaceID string) error {
	return s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, ""))
}

func (p *plan) learnPlugins() error {
	if !p.Configurations.Harness.Installed() {
		p.note("", "The check against OpenClaw's schema", "OpenClaw is not installed yet, so the first deploy reports any setting that it refuses")
		return nil
	}
	entries, err := p.Configurations.Harness.Plugins()
	for _, entry := range entries {
		p.shipped = append(p.shipped, entry.ID)
	}
	return err
}

func (p *plan) choose(in Input) error {
	var ids []string
	for _, each := range p.home.Agents {
		ids = append(ids, each.ID)
	}
	chosen := in.Agents
	if len(chosen) == 0 && len(ids) > 1 && slices.Contains(ids, in.Name) {
		chosen = map[string]string{in.Name: ""}
	}
	for _, id := range slices.Sorted(maps.Keys(chosen)) {
		if !slices.Contains(ids, id) {
			return fault.Invalid(AgentsPath, "This home has no agent “%s”. Choose among %s", naming.Shorten(id, naming.MaxLength), strings.Join(ids, ", "))
		}
	}
	for _, each := range p.home.Agents {
		name, isChosen := chosen[each.ID]
		switch {
		case isChosen || len(chosen) == 0 && each.Entry != nil:
			p.agents = append(p.agents, &newAgent{plan: p, Resident: each, name: cmp.Or(name, p.ownName(each))})
		case len(chosen) == 0:
			p.note("", "agents/"+each.ID, "The settings do not list this agent. To import it all the same, choose it by its ID")
		}
	}
	if in.Name != "" {
		p.agents[max(0, slices.IndexFunc(p.agents, func(a *newAgent) bool { return a.IsDefault }))].name = in.Name
	}
	return nil
}

// ownName is what the home calls an agent, or its ID if that will not do.
func (p *plan) ownName(a legacy.Resident) string {
	isShared := slices.ContainsFunc(p.home.Agents, func(other legacy.Resident) bool {
		return other.ID != a.ID && naming.Key(cmp.Or(other.Name, other.ID)) == naming.Key(a.Name)
	})
	if isShared || naming.Check("Name", a.Name) != nil {
		return a.ID
	}
	return a.Name
}

// check finds everything that would stop the writes.
func (p *plan) check(ctx context.Context) error {
	var problems []error
	require := func(action access.Action, target access.Resource) {
		problems = append(problems, p.Access.Require(ctx, p.actor, action, target))
	}
	require(access.Create, access.Configuration(p.namespaceID, ""))
	if slices.ContainsFunc(p.keys.all, func(k *key) bool { return !k.Existing }) {
		// As in the form, no Secret is made that its maker could not then use.
		require(access.Create, access.Secret(p.namespaceID, ""))
		require(access.Operate, access.Secret(p.namespaceID, ""))
	}
	for _, a := range p.agents {
		proposal := agent.Proposal{Configuration: a.configuration(), Options: a.options()}
		problems = append(problems, p.checkName(ctx, a), a.blame(p.Agents.Preflight(ctx, p.actor, p.namespaceID, proposal)))
	}
	return fault.Join(problems...)
}

func (p *plan) checkName(ctx context.Context, a *newAgent) error {
	isTaken := func(name string) (bool, error) {
		if slices.ContainsFunc(p.agents, func(other *newAgent) bool { return other != a && naming.Key(other.name) == naming.Key(name) }) {
			return true, nil
		}
		return p.Agents.NameIsTaken(ctx, p.namespaceID, name, "")
	}
	if err := naming.Check("Agent name", a.name); err != nil {
		return a.blame(err)
	}
	taken, err := isTaken(a.name)
	if err != nil || !taken {
		return err
	}
	if a.freeName, err = naming.Free(a.name, "(imported)", isTaken); err != nil {
		return err
	}
	return fault.At(fault.ResourceConflict, NamePath(a.ID), "Another Agent is already named “%s”. Choose a different name, such as “%s”", a.name, a.freeName)
}

// NamePath is the field that holds the name of the agent with the given OpenClaw ID.
func NamePath(openClawID string) string { return AgentsPath + fault.Pointer(openClawID) }

// note records what an agent goes without, or all of them if id is empty.
func (p *plan) note(id, what, reason string) {
	o := legacy.Omission{What: what, Reason: reason}
	if id != "" {
		o.Agents = []string{id}
	}
	p.leftOut = append(p.leftOut, o)
}

// memoryPlugin is what lets an Agent search its memory files.
const memoryPlugin = "memory-core"

// plugins turns that on where OpenClaw had it on by default, since Berth has not.
func (a *newAgent) plugins() plugin.Selections {
	decided := cmp.Or(a.at("plugins"), a.at("memory"), a.at("tools", "allow"), a.at("tools", "profile"))
	if a.memoryFiles() == 0 || decided != nil || a.shipped != nil && !slices.Contains(a.shipped, memoryPlugin) {
		return nil
	}
	return plugin.Selections{memoryPlugin: {Enabled: true}}
}
