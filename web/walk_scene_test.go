package web_test

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/creation"
	"berth/internal/db"
	"berth/internal/iam"
	"berth/internal/naming"
	"berth/internal/provider"
	"berth/internal/provisioning"
	"berth/internal/workspace"
	"berth/templates/ui"
	"berth/web/console"
	"berth/web/webtest"
)

// scene holds the ID of one of each thing that a route can name, under the path
// segment that comes before such an ID.
type scene map[string]string

func newScene(t *testing.T, site *webtest.Site, want state) scene {
	t.Helper()
	name := rand.Text()
	person, err := site.Accounts.Invite(t.Context(), site.Admin, account.Invitation{Email: name + "@example.com"})
	require.NoError(t, err)
	group, err := site.IAM.AddGroup(t.Context(), site.Admin, name)
	require.NoError(t, err)
	s := scene{
		"namespaces":     site.Namespace,
		"secrets":        site.Secret(name, apptest.Key).ID,
		"configurations": site.Configuration(apptest.Values(), nil).ID,
		"agents":         site.Agent(name).ID,
		"drafts":         creation.NewDraftID(),
		"files":          "SOUL.md",
		"people":         person.ID,
		"groups":         group.ID,
	}
	signIn, err := site.Sources.BeginSignIn(t.Context(), site.Admin, site.Namespace)
	require.NoError(t, err)
	s["chatgpt-sign-ins"], s["credential-sources"] = signIn.ID, site.Source(name, provider.Target{Kind: provider.OpenAI}).ID
	s.furnish(t, site, access.Namespace(site.Namespace), "")
	s.furnish(t, site, access.Installation(), ofInstallation)
	s.addBatch(t, site)
	s.addPlugins(t, site)
	s.addRepositories(t, site)
	s.addPresets(t, site)
	s.addSlack(t, site)
	s.addApprovals(t, site)
	switch want {
	case saved:
	case running:
		site.SetBrowserChat(s["agents"], true)
		s["revisions"] = site.Deploy(s["agents"]).ID
		s["deployments"], s["versions"] = s["revisions"], s["revisions"]
		site.AwaitStatus(s["agents"], agent.Running)
	case deleted:
		_, err := site.Deletions.Request(t.Context(), site.Admin, site.Namespace, s["agents"])
		require.NoError(t, err)
		site.AwaitDeletion(s["agents"])
		s["trash"] = s["agents"]
	case emptyNamespace:
		empty, err := site.Namespaces.Create(t.Context(), site.Admin, name)
		require.NoError(t, err)
		s["namespaces"] = empty.ID
	case withWorktree:
		s.addWorktrees(t, site)
	case withWebhook:
		s.addWebhook(t, site)
	case provisioned:
		s["provision"] = provision(t, site, s["secrets"])
	}
	return s
}

// provision returns the ID of a job that has ended.
func provision(t *testing.T, site *webtest.Site, secretID string) string {
	t.Helper()
	job, err := site.Provisionings.Start(t.Context(), site.Admin, site.Namespace, provisioning.Request{
		RequestID: secretID, Name: secretID,
		Configuration: configuration.Input{Kind: configuration.KindAgent, Values: apptest.Values()},
		Options:       agent.Options{HarnessAuth: apptest.KeyFrom(site.Namespace, secretID)},
	})
	require.NoError(t, err)
	site.Await(job.ID, "the job to end", func() bool {
		now, err := site.Provisionings.Load(t.Context(), job.ID)
		require.NoError(t, err)
		return now.Finished()
	})
	return job.ID
}

// ofInstallation marks the Installation's own, of the things that a Namespace has too.
const ofInstallation = "installation/"

// furnish adds the things that each home has. Nobody holds the Role, so it can be deleted.
func (s scene) furnish(t *testing.T, site *webtest.Site, home access.Resource, mark string) {
	t.Helper()
	role, err := site.IAM.CreateRole(t.Context(), site.Admin, home, iam.RoleInput{Permissions: access.Permissions{{Action: access.Read, Kind: access.KindAgent}}})
	require.NoError(t, err)
	robot, err := site.IAM.AddServicePrincipal(t.Context(), site.Admin, home, iam.PrincipalInput{})
	require.NoError(t, err)
	binding, err := site.IAM.Grant(t.Context(), site.Admin, home, robot.ID, access.Viewer)
	require.NoError(t, err)
	key, err := site.Accounts.IssueServiceKey(t.Context(), site.Admin, robot.ID, account.KeyInput{Name: "Nightly"})
	require.NoError(t, err)
	for segment, id := range map[string]string{
		"roles": string(role.ID), "service-principals": robot.ID, "principals": robot.ID,
		"access-bindings": binding.ID, "bindings": binding.ID, "service-keys": key.ID, "keys": key.ID,
	} {
		s[mark+segment] = id
	}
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
	var mark string
	if strings.HasPrefix(pattern, "/iam/") || strings.HasPrefix(pattern, console.Path+string(ui.Installation)) {
		mark = ofInstallation
	}
	for i, segment := range segments {
		if strings.HasPrefix(segment, ":") {
			segments[i] = cmp.Or(s[mark+segments[i-1]], s[segments[i-1]])
		}
	}
	return strings.Join(segments, "/")
}

// expand fills in a query or a body.
func (s scene) expand(site *webtest.Site, text string) string {
	others := map[string]string{
		"unique": rand.Text(), "values": string(apptest.Values()), "provider": site.Provider.URL,
		"soul": url.QueryEscape(workspace.Defaults()["SOUL.md"]),
	}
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
