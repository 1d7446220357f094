package doctor

import (
	"context"
	"fmt"

	"berth/internal/access"
	"berth/internal/db"
)

// stray is a kind of row that gives access and should not exist. Each is written
// and removed in one transaction with its reason, so a server never shows one.
type stray struct {
	table, key, where string
	// problem has a place for the key.
	problem string
}

const ofStoppedAgent = `agent_id IN (SELECT id FROM agents WHERE desired_state = 'stopped')`

var strays = []stray{
	{"agent_tokens", "agent_id", ofStoppedAgent, "The stopped Agent %s still has its token for the Git Proxy and agent_manager"},
	{"placeholders", "agent_id", ofStoppedAgent, "The stopped Agent %s still has its token for the Credential Gateway"},
	{"principals", "id", `kind = 'agent' AND id NOT IN (SELECT principal_id FROM agents)`, "The service principal %s belongs to no Agent"},
	{"access_bindings", "id", `scope_id NOT IN (SELECT id FROM resource_names)`, "The binding %s gives a Role on something that does not exist"},
	{
		"access_bindings", "id",
		`role_id = '` + string(access.AgentGrant) + `' AND subject_id IN (SELECT principal_id FROM agents) AND scope_id IN (SELECT id FROM resource_names)
		 AND (subject_id, scope_id) NOT IN (SELECT principal_id, resource_id FROM principal_needs)`,
		"The grant %s lets an Agent use a credential that it is not bound to",
	},
}

func (d *Doctor) grants(ctx context.Context) (seen string, found []Finding, err error) {
	for _, s := range strays {
		keys, err := db.All(ctx, d.db, db.Column[string], `SELECT `+s.key+` FROM `+s.table+` WHERE `+s.where+` ORDER BY 1`)
		if err != nil {
			return "", nil, err
		}
		for _, key := range keys {
			found = append(found, Finding{
				Problem: fmt.Sprintf(s.problem, key), Fix: "Revoke it",
				repair: func(ctx context.Context) error {
					return d.db.Exec(ctx, `DELETE FROM `+s.table+` WHERE `+s.key+` = ?`, key)
				},
			})
		}
	}
	return "Agents' tokens, service principals and bindings", found, nil
}
