package soak

import (
	"os"
	"slices"
)

// settle lets the clients finish what the fault cut short, waits for Berth to
// come to rest, and returns every promise that it has broken.
func (s *site) settle() []violation {
	for _, c := range s.clients {
		c.finish()
	}
	said, err := s.askUntilAtRest()
	if err == nil && s.repair(said) {
		said, err = s.askUntilAtRest()
	}
	if err != nil {
		return append(s.takeNoticed(), violated(stuck, "%v", err))
	}
	seen := s.look()
	found := s.broken(said, seen)
	if len(found) > 0 {
		return found
	}
	// Clearing up after an interrupted deploy may end later than the Agent's status says.
	until(func() bool {
		if found = s.orphans(said, seen); len(found) > 0 {
			seen = s.look()
		}
		return len(found) == 0
	})
	return found
}

// broken finds the violations that no waiting can mend.
func (s *site) broken(said claims, seen machine) []violation {
	return slices.Concat(s.lostWrites(said), s.halfAgents(said), s.falseClaims(said, seen), s.leaks(seen), s.takeNoticed())
}

// finish tries more than once, since a try may only learn that the fault blocked it.
func (c *client) finish() {
	var err error
	for tries := 0; c.unfinished != nil && tries < 3; tries++ {
		err = c.persist(c.unfinished)
	}
	if c.unfinished != nil {
		c.notice(stuck, "an operation cannot be finished although the fault is over: %v", err)
	}
}

// repair does what Berth asks of a person, and reports whether there was anything.
func (s *site) repair(said claims) bool {
	before := s.report.Repairs.total()
	for _, c := range s.clients {
		for _, w := range said.details[c.agentID].worktrees {
			if w.State == "blocked" {
				s.repaired("delete a blocked worktree", c.removeWorktree(w))
			}
		}
	}
	for _, a := range said.agents {
		if a.Runtime.Status == "failed" && a.DesiredRuntimeState == running && s.fault.fillsDisk {
			s.repaired("deploy an Agent that could not start on a full disk", s.call("POST", "/agents/"+a.ID+"/deploy", nil, nil))
		}
	}
	return s.report.Repairs.total() > before
}

func (s *site) repaired(what string, err error) {
	if s.report.Repairs.add(what); err != nil {
		s.notice(stuck, "cannot %s: %v", what, err)
	}
}

// lostWrites compares what Berth says with what it has acknowledged.
func (s *site) lostWrites(said claims) (found []violation) {
	for _, c := range s.clients {
		if !slices.ContainsFunc(said.secrets, func(now secret) bool { return now.ID == c.bound.ID && now.Generation >= c.bound.Generation }) {
			found = append(found, violated(lostWrite, "%s has lost its generation %d", c.bound.ID, c.bound.Generation))
		}
		if c.agentID == "" {
			continue
		}
		facts, err := c.facts(said)
		if err != nil {
			return append(found, violated(unexplained, "%v", err))
		}
		if found = append(found, c.ledger.reconcile(c.agentID, facts)...); facts[factPlace] == absent {
			c.agentID = ""
		}
	}
	return found
}

// halfAgents looks for each part that a listed Agent must have.
func (s *site) halfAgents(said claims) (found []violation) {
	for _, a := range said.agents {
		expect := func(isThere bool, part string) {
			if !isThere {
				found = append(found, violated(notWhole, "%s lacks %s", a.ID, part))
			}
		}
		expect(slices.ContainsFunc(said.bindings, func(b binding) bool { return b.ResourceID == a.ID }), "an Owner")
		if a.DesiredRuntimeState == running {
			expect(a.Runtime.Status == running, "the runtime that it should have: "+a.Runtime.Reason)
			expect(slices.ContainsFunc(said.bindings, func(b binding) bool { return b.SubjectID == a.ServicePrincipalID }), "its grants")
		}
		if a.ActiveRevisionID == "" {
			continue
		}
		file, _ := os.ReadFile(s.agentPath(a.ID, "workspace", workspaceFile)) // Missing is empty.
		expect(string(file) == said.details[a.ID].file, "its workspace file")
		if len(a.RepositoryAccess.Repositories) > 0 {
			readme, _ := os.ReadFile(s.clonePath(a.ID, "README.md"))
			expect(len(readme) > 0, "its clone")
		}
		parts := s.worktreeParts(a.ID)
		for _, w := range said.details[a.ID].worktrees {
			expect(w.State == "ready" && len(parts[w.ID]) == 3 && s.isSetUp(a.ID, w.ID), "part of the worktree "+w.ID+", which is "+w.State)
		}
	}
	return found
}

// falseClaims compares what Berth says with the process table.
func (s *site) falseClaims(said claims, seen machine) (found []violation) {
	for _, a := range said.agents {
		if runtimes := seen.of(a.ID).runtimes; a.Runtime.Status == running && runtimes != 1 {
			found = append(found, violated(falseSuccess, "%s is said to be running, and has %d runtimes", a.ID, runtimes))
		}
	}
	return found
}
