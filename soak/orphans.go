package soak

import (
	"slices"
)

// orphans finds whatever belongs to nothing that Berth lists.
func (s *site) orphans(said claims, seen machine) (found []violation) {
	for _, stray := range slices.Concat(s.strayRecords(said), s.strayRows(), strayFootprints(said, seen), s.strayCheckouts(said)) {
		found = append(found, violated(orphan, "%s", stray))
	}
	return found
}

func (s *site) strayRecords(said claims) (strays []string) {
	known := map[string]bool{}
	for _, c := range s.clients {
		known[c.agentID] = true
	}
	for _, a := range said.agents {
		if known[a.ConfigurationID] = true; !known[a.ID] {
			strays = append(strays, "the Agent "+a.ID+", which no client has")
		}
	}
	for _, t := range said.trash {
		if !known[t.ID] {
			strays = append(strays, t.ID+" in the trash, which no client has")
		}
	}
	for _, config := range said.configurations {
		if !known[config.ID] {
			strays = append(strays, "the Configuration "+config.ID)
		}
	}
	return strays
}

// strayRows reads the database file for what no route shows.
func (s *site) strayRows() []string {
	strays, err := s.query(`
		SELECT 'the identity ' || id FROM principals WHERE kind = 'agent' AND id NOT IN (SELECT principal_id FROM agents)
		UNION ALL SELECT 'the grant ' || id FROM access_bindings WHERE scope_id NOT IN (SELECT id FROM resource_names)
		UNION ALL SELECT 'a token of ' || id FROM agents WHERE desired_state = 'stopped'
			AND id IN (SELECT agent_id FROM agent_tokens UNION SELECT agent_id FROM placeholders UNION SELECT agent_id FROM launches)
		UNION ALL SELECT 'a row of ' || "table" FROM pragma_foreign_key_check`)
	if err != nil {
		return []string{"unknown, since the database cannot be read: " + err.Error()}
	}
	return strays
}

func strayFootprints(said claims, seen machine) (strays []string) {
	for id, owner := range seen {
		var a agent
		if at := slices.IndexFunc(said.agents, func(a agent) bool { return a.ID == id }); at >= 0 {
			a = said.agents[at]
		}
		if owner.hasDirectory && a.ActiveRevisionID == "" {
			strays = append(strays, "the directory agents/"+id)
		}
		if owner.hasTrash && a.ID == "" && !slices.ContainsFunc(said.trash, func(t stateful) bool { return t.ID == id }) {
			strays = append(strays, "files of "+id+" in the trash")
		}
		// A runtime comes with two processes of its sandbox.
		if a.Runtime.Status != running && len(owner.processes) > 0 || len(owner.processes) > 3 {
			strays = append(strays, owner.processes...)
		}
	}
	return strays
}

func (s *site) strayCheckouts(said claims) (strays []string) {
	for _, a := range said.agents {
		for id, parts := range s.worktreeParts(a.ID) {
			if !slices.ContainsFunc(said.details[a.ID].worktrees, func(w stateful) bool { return w.ID == id }) {
				strays = append(strays, "the "+parts[0]+" of "+id+" in "+a.ID)
			}
		}
		for _, name := range namesIn(s.agentPath(a.ID, "workspace", "repos")) {
			if name != s.repositoryID && name != "README.md" {
				strays = append(strays, "repos/"+name+" in "+a.ID)
			}
		}
	}
	return strays
}
