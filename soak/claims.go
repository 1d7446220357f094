package soak

import (
	"errors"
	"slices"
	"strings"
)

// claims is what Berth says that it has.
type claims struct {
	agents         []agent
	trash          []stateful
	configurations []configuration
	secrets        []secret
	bindings       []binding
	// details holds the rest of each listed Agent.
	details map[string]details
}

type details struct {
	file      string
	versions  []progress
	worktrees []stateful
}

// askUntilAtRest returns Berth's claims once it has no work under way, or else what that is.
func (s *site) askUntilAtRest() (said claims, err error) {
	until(func() bool {
		said, err = s.ask()
		return err == nil || s.server.Load().hasExited()
	})
	return said, err
}

func (s *site) ask() (said claims, err error) {
	if err := errors.Join(s.list("/agents", &said.agents), s.list("/trash", &said.trash)); err != nil {
		return said, err
	}
	if at := slices.IndexFunc(said.agents, agent.isBusy); at >= 0 {
		return said, errors.New(said.agents[at].ID + " is " + said.agents[at].Runtime.Status)
	}
	if err := requireRest(said.trash, "restoring", "purging"); err != nil {
		return said, err
	}
	said.details = map[string]details{}
	for _, a := range said.agents {
		if said.details[a.ID], err = s.askAbout(a); err != nil {
			return said, err
		}
	}
	return said, errors.Join(s.list("/configurations", &said.configurations), s.list("/secrets", &said.secrets), s.list("/iam/access-bindings", &said.bindings))
}

func (s *site) askAbout(a agent) (d details, err error) {
	path := "/agents/" + a.ID
	var file struct{ Content string }
	err = errors.Join(s.list(path+"/worktrees", &d.worktrees), s.list(path+"/revisions", &d.versions), s.get(path+"/workspace/files/"+workspaceFile, &file))
	d.file = file.Content
	return d, errors.Join(err, requireRest(d.worktrees, "creating", "undoing", "deleting"))
}

func (a agent) isBusy() bool {
	status := a.Runtime.Status
	return slices.Contains([]string{"deploying", "degraded", "deleting"}, status) || status == running && a.DesiredRuntimeState == stopped
}

func requireRest(all []stateful, busyStates ...string) error {
	for _, each := range all {
		if slices.Contains(busyStates, each.State) {
			return errors.New(each.ID + " is " + each.State)
		}
	}
	return nil
}

// facts puts what Berth says of a client's Agent in the terms of its ledger.
func (c *client) facts(said claims) (map[string]string, error) {
	at := slices.IndexFunc(said.agents, func(a agent) bool { return a.ID == c.agentID })
	switch {
	case at >= 0:
	case slices.ContainsFunc(said.trash, func(t stateful) bool { return t.ID == c.agentID }):
		return map[string]string{factPlace: trashed}, nil
	default:
		return map[string]string{factPlace: absent}, nil
	}
	a, d := said.agents[at], said.details[c.agentID]
	facts := map[string]string{factPlace: listed, factName: a.Name, factDesired: a.DesiredRuntimeState, factFile: d.file}
	for _, config := range said.configurations {
		if config.ID == a.ConfigurationID {
			facts[factValues] = string(config.Values)
		}
	}
	for _, w := range d.worktrees {
		facts[factWorktree+w.Name] = present
	}
	for _, v := range d.versions {
		// One whose reply was lost has no entry.
		if fact := factVersion + v.ID; c.ledger[fact] != nil {
			facts[fact] = v.outcome()
		}
	}
	return facts, c.completeFacts(facts)
}

// completeFacts adds the ledger's facts that no list has.
func (c *client) completeFacts(facts map[string]string) error {
	for fact := range c.ledger {
		if _, isClaimed := facts[fact]; isClaimed {
			continue
		}
		facts[fact] = absent
		if session, isTurn := strings.CutPrefix(fact, factTurn); isTurn {
			var turns []struct{ Reply string }
			if err := c.get(c.path()+"/chat?session="+session, &turns); err != nil {
				return err
			}
			if len(turns) == 1 && turns[0].Reply != "" {
				facts[fact] = present
			}
		}
	}
	return nil
}

func (p progress) outcome() string {
	if p.Canceled {
		return "canceled"
	}
	return p.Status
}
