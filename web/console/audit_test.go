package console_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/secret"
	"berth/web/webtest"
)

const auditedTargets = "#results td:first-child a"

func newAuditSite(t *testing.T) site {
	return newSiteWith(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}, Prefix: "/tools"})
}

func TestTheAuditPageKeepsItsFiltersAcrossPagesAndInTheExport(t *testing.T) {
	t.Parallel()
	s := newAuditSite(t)
	s.Agent("Key holder")
	s.Secret("Token", "a")
	for n := range 25 {
		s.Secret(fmt.Sprint("Key ", n), "a")
	}

	for _, path := range []string{"/audit", "/installation/audit"} {
		tab := s.Browser(s.Admin).Open(path+"?q=key").Choose("Target", "Secret").Press("Search")
		assert.Len(t, tab.Texts(auditedTargets), 25)

		tab.Follow("Older")
		assert.Equal(t, "/tools/console"+path, tab.URL.Path)
		assert.Equal(t, []string{"Key of Key holder"}, tab.Texts(auditedTargets))
		assert.Equal(t, "secret", tab.Value("Target"))

		tab.Follow("Export CSV")
		assert.Equal(t, "text/csv; charset=utf-8", tab.Header.Get("Content-Type"))
		assert.Contains(t, tab.Header.Get("Content-Disposition"), "attachment")
		assert.Equal(t, 1+26, strings.Count(tab.HTML, "\n"))
	}
}

func TestTheAuditPageFollowsAThingThatIsGone(t *testing.T) {
	t.Parallel()
	s := newAuditSite(t)
	const name = `<b>&"`
	require.NoError(t, s.Secrets.Delete(t.Context(), s.Admin, s.Namespace, s.Secret(name, "a").ID))
	s.Secret("Another", "a")

	tab := s.Browser(s.Admin).Open("/audit?action=delete").Follow(name)

	assert.Equal(t, []string{"Delete Secret " + name, "Create Secret " + name}, tab.Texts("#results td:first-child"))
}

func TestTheAuditPageSaysWhyAChangeWasRefused(t *testing.T) {
	t.Parallel()
	s := newAuditSite(t)
	taken := secret.Input{Name: s.Secret("Taken", "a").Name, Value: "a"}
	for _, role := range []access.Role{access.Builder, access.Viewer} {
		_, err := s.Secrets.Create(t.Context(), s.person(role), s.Namespace, taken)
		require.Error(t, err)
	}

	tab := s.Browser(s.Admin).Open("/audit?outcome=refused")

	assert.Equal(t, []string{"Lacks the Secret permission “create”", "It clashed with what already exists"}, tab.Texts("#results td:first-child .hint"))
}

func TestAnEmptyTrailNoMatchesAndABadPeriodReadDifferently(t *testing.T) {
	t.Parallel()
	s := newAuditSite(t)
	tab := s.Browser(s.Admin).Open("/audit")
	assert.Equal(t, "Nothing has happened yet", tab.Text(".empty h2"))

	s.Secret("Key", "a")
	tab.Open("/audit?action=sign-in")
	assert.Equal(t, "No events match", tab.Text(".empty h2"))
	assert.Equal(t, "sign-in", tab.Value("Action"), "the list shows the filter in force")

	tab.Fill("From", "2020-03-28").Fill("To", "2020-03-27").Press("Search")
	assert.Equal(t, http.StatusUnprocessableEntity, tab.Status)
	assert.Equal(t, "To must be the same as From, or later", tab.Text("#results [role=alert]"))
	assert.Equal(t, "2020-03-28", tab.Value("From"))

	assert.Equal(t, []string{"Key"}, tab.Follow("Clear filters").Texts(auditedTargets))
}

func TestAnExportThatFailsHalfwayIsNotTakenForAWholeFile(t *testing.T) {
	t.Parallel()
	s := newAuditSite(t)
	s.Secret("Key", "a")
	s.Exec(`
		WITH RECURSIVE numbers (n) AS (VALUES (0) UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
		INSERT INTO audit_events
		SELECT NULL, iif(n, at, '0, which is no time and sorts last'), random(), actor_id, actor_name, action, namespace_id,
		       target_kind, target_id, target_name, outcome, detail
		FROM audit_events, numbers`, db.MaxLimit)

	for _, encoding := range []string{"identity", "gzip"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/console/audit/export", nil)
		require.NoError(t, err)
		request.Header.Set("Accept-Encoding", encoding)
		reply, err := s.Browser(s.Admin).Client.Do(request)
		if err == nil {
			_, err = io.Copy(io.Discard, reply.Body)
			reply.Body.Close()
		}
		require.Error(t, err, encoding)
	}
	assert.Contains(t, s.Logs.String(), "request failed")
}
