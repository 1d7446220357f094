package web_test

import (
	"crypto/rand"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/creation"
	"berth/internal/db"
	"berth/internal/naming"
	"berth/web/webtest"
)

// scene holds the ID of one of each thing that a route can name, under the path
// segment that comes before such an ID.
type scene map[string]string

func newScene(t *testing.T, site *webtest.Site, want state) scene {
	t.Helper()
	name := rand.Text()
	keyOwner := site.Nobody(name)
	site.APIKey(keyOwner)
	keyID, err := db.Get(t.Context(), site.DB, nil, db.Column[string], `SELECT id FROM api_keys WHERE principal_id = ?`, keyOwner.ID)
	require.NoError(t, err)
	s := scene{
		"namespaces":     site.Namespace,
		"secrets":        site.Secret(name, apptest.Key).ID,
		"configurations": site.Configuration(apptest.Values(), nil).ID,
		"agents":         site.Agent(name).ID,
		"drafts":         creation.NewDraftID(),
		"service-keys":   keyID,
	}
	switch want {
	case saved:
	case running:
		s["revisions"] = site.Deploy(s["agents"]).ID
		s["deployments"] = s["revisions"]
		site.AwaitStatus(s["agents"], agent.Running)
	case deleted:
		_, err := site.Deletions.Request(t.Context(), site.Admin, site.Namespace, s["agents"])
		require.NoError(t, err)
		site.AwaitDeletion(s["agents"])
	case emptyNamespace:
		empty, err := site.Namespaces.Create(t.Context(), site.Admin, name)
		require.NoError(t, err)
		s["namespaces"] = empty.ID
	}
	return s
}

// without returns the scene with the things whose kind is doomed gone.
func (s scene) without(doomed func(kind string) bool) scene {
	rest := maps.Clone(s)
	for kind, id := range s {
		if prefix, _, _ := strings.Cut(id, "_"); doomed(kind) {
			rest[kind] = naming.NewID(prefix)
		}
	}
	return rest
}

// path fills in a route's parameters.
func (s scene) path(pattern string) string {
	segments := strings.Split(pattern, "/")
	for i, segment := range segments {
		if strings.HasPrefix(segment, ":") {
			segments[i] = s[segments[i-1]]
		}
	}
	return strings.Join(segments, "/")
}

// expand fills in a query or a body.
func (s scene) expand(site *webtest.Site, text string) string {
	others := map[string]string{"unique": rand.Text(), "values": string(apptest.Values()), "provider": site.Provider.URL}
	return os.Expand(text, func(name string) string { return s[name] + others[name] })
}

// actorOf makes an actor of the given rank in the scene's Namespace.
func (s scene) actorOf(site *webtest.Site, r rank) access.Actor {
	switch r {
	case viewer:
		return site.Actor("Viewer", access.Viewer, access.Namespace(s["namespaces"]))
	case namespaceAdmin:
		return site.Actor("Namespace admin", access.NamespaceAdmin, access.Namespace(s["namespaces"]))
	case installationAdmin:
		return site.Admin
	default:
		return site.Nobody("Newcomer")
	}
}

// everything returns all that the database holds, apart from the record of
// refusals and the job queue's housekeeping.
func everything(t *testing.T, site *webtest.Site) []string {
	t.Helper()
	queries, err := db.All(t.Context(), site.DB, db.Column[string], `
		SELECT 'SELECT ' || quote(t.name) || ' || ' || group_concat('quote("' || c.name || '")', ' || ') || ' FROM ' || t.name
		       || iif(t.name = 'audit_events', ' WHERE outcome <> ''refused''', '')
		FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
		WHERE t.type = 'table' AND t.name NOT LIKE 'river%' AND t.name NOT LIKE 'sqlite%' GROUP BY t.name`)
	require.NoError(t, err)
	rows, err := db.All(t.Context(), site.DB, db.Column[string], strings.Join(queries, " UNION ALL "))
	require.NoError(t, err)
	return rows
}
