package agent_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/harness"
	"berth/internal/harness/harnesstest"
)

// namesIn reads a whole list in pages of the given size.
func namesIn(t *testing.T, b *apptest.Berth, actor access.Actor, f agent.Filter, limit int) (names []string) {
	t.Helper()
	for r, more := (db.Range{Limit: limit}), true; more; more = r.Cursor != "" {
		page, err := b.Agents.List(t.Context(), actor, b.Namespace, f, r)
		require.NoError(t, err)
		if page.Next != "" {
			require.Len(t, page.Items, limit)
		}
		for _, a := range page.Items {
			names = append(names, a.Name)
		}
		r.Cursor = page.Next
	}
	return names
}

func TestFiltersCombineWithEveryOrderAndPage(t *testing.T) {
	t.Parallel()
	b := apptest.New(t, apptest.Options{WithoutSchema: true})
	old, stopped := b.RunningAgent("Old run"), b.RunningAgent("Stopped")
	b.StopAgent(stopped.ID)
	b.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "bad config"})
	require.NotNil(t, b.Deploy(b.Agent("Broken").ID).Error)
	b.RunningAgent("fresh run")
	draft := b.Agent("A draft")
	_, err := b.Agents.UpdateConfiguration(t.Context(), b.Admin, b.Namespace, draft.ConfigurationID,
		configuration.Patch{ExpectedGeneration: 1, Values: apptest.CodexValues(apptest.OpenAIModel())})
	require.NoError(t, err)
	b.Exec(`UPDATE agents SET deployed_with = 'Stand-in 1' WHERE id IN (?, ?)`, old.ID, stopped.ID)
	ada := b.Actor("ada@example.com", access.Owner, access.Agent(b.Namespace, old.ID))
	require.NoError(t, b.Access.Bind(t.Context(), ada.ID, access.Operator, access.Agent(b.Namespace, draft.ID)))
	byName, byAge := []string{"A draft", "Broken", "fresh run", "Old run", "Stopped"}, []string{"Old run", "Stopped", "Broken", "fresh run", "A draft"}

	for _, c := range []struct {
		actor  access.Actor
		filter agent.Filter
		want   []string
	}{
		{b.Admin, agent.Filter{}, byName},
		{b.Admin, agent.Filter{Status: agent.Running}, []string{"fresh run", "Old run"}},
		{b.Admin, agent.Filter{Status: agent.Failed}, []string{"Broken"}},
		{b.Admin, agent.Filter{Status: agent.Stopped}, []string{"Stopped"}},
		{b.Admin, agent.Filter{Status: " Not deployed"}, []string{"A draft"}},
		{b.Admin, agent.Filter{Status: agent.Deleting}, nil},
		{b.Admin, agent.Filter{Harness: "Codex"}, []string{"A draft"}},
		{b.Admin, agent.Filter{Harness: harness.OpenClaw, Search: "O"}, []string{"Broken", "Old run", "Stopped"}},
		{b.Admin, agent.Filter{Search: stopped.ID}, []string{"Stopped"}},
		{b.Admin, agent.Filter{OlderRuntime: true}, []string{"Old run"}},
		{b.Admin, agent.Filter{Owner: "Ada@Example.com"}, []string{"Old run"}},
		{b.Admin, agent.Filter{Owner: "me", Search: "run", Status: agent.Running}, []string{"fresh run", "Old run"}},
		{b.Admin, agent.Filter{Owner: "nobody"}, nil},
		{ada, agent.Filter{Owner: b.Admin.ID}, []string{"A draft", "Old run"}},
		{ada, agent.Filter{Status: agent.Running, Search: "run"}, []string{"Old run"}},
	} {
		for sort, all := range map[agent.Sort][]string{agent.ByName: byName, agent.ByNameReversed: byName, agent.OldestFirst: byAge, agent.NewestFirst: byAge} {
			var want []string
			for _, name := range all {
				if slices.Contains(c.want, name) {
					want = append(want, name)
				}
			}
			if c.filter.Sort = sort; sort[0] == '-' {
				slices.Reverse(want)
			}
			assert.Equal(t, want, namesIn(t, b, c.actor, c.filter, 1), "%+v", c.filter)
		}
	}

	_, err = b.Agents.List(t.Context(), b.Admin, b.Namespace, agent.Filter{Status: "busy", Harness: "x", Sort: "size"}, db.Range{})
	faulttest.Require(t, err, fault.InvalidRequest, "/status", "/harness", "/sort")
}

func TestAnOwnerAndASearchWithManyMatchesMissNone(t *testing.T) {
	t.Parallel()
	b := apptest.New(t, apptest.Options{WithoutSchema: true})
	const copies = 210
	b.Agent("Original")
	b.Exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO principals (id, kind, name, name_key) SELECT 'c' || i, 'agent', '', '' FROM n`, copies)
	b.Exec(`INSERT INTO agents (id, namespace_id, name, name_key, principal_id, configuration_id, defaults_id, created_at)
		SELECT p.id, a.namespace_id, p.id, p.id, p.id, configuration_id, '', created_at FROM principals AS p, agents AS a WHERE p.id LIKE 'c%'`)
	ada := b.Nobody("Ada")
	b.Exec(`INSERT INTO access_bindings SELECT id, ?, 'role_owner', 'agent', id, namespace_id FROM agents WHERE id LIKE 'c%'`, ada.ID)

	// They were all created at the same instant.
	for _, f := range []agent.Filter{{Owner: "Ada", Sort: agent.NewestFirst}, {Search: "c", Sort: agent.OldestFirst}} {
		names := namesIn(t, b, b.Admin, f, 100)
		slices.Sort(names)
		assert.Len(t, slices.Compact(names), copies)
		assert.NotContains(t, names, "Original")
	}
}

func TestAnOlderRuntimeIsMarkedUntilADeploySucceeds(t *testing.T) {
	t.Parallel()
	b := apptest.New(t, apptest.Options{WithoutSchema: true})
	a := b.RunningAgent("Triage")
	assert.Equal(t, agent.Runtime{Status: agent.Running, DeployedWith: b.Runtime.Release()}, a.Runtime)
	b.Exec(`UPDATE agents SET deployed_with = 'Stand-in 1'`)

	b.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "bad config"})
	require.NotNil(t, b.Deploy(a.ID).Error)
	assert.True(t, b.AwaitStatus(a.ID, agent.Running).Runtime.Older)

	require.Nil(t, b.Deploy(a.ID).Error)
	assert.False(t, b.AwaitStatus(a.ID, agent.Running).Runtime.Older)
}
