package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/web/webtest"
)

const (
	yourAccess = "#your-access"
	retryCheck = "Retry permission check"
)

func TestYourAccessIsForThoseWhoCannotReadTheInstallation(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	assert.False(t, s.emptyForm(s.Admin).Has(yourAccess))
	for role, says := range map[access.Role]string{
		access.Builder: "is allowed. You can type a key",
		access.Member:  "is allowed. You can use the Secrets that are shared with you",
		access.Viewer:  "is refused. You need the Agent permission “create”",
	} {
		f := s.emptyForm(s.person(role))
		assert.Contains(t, f.Text(yourAccess), says)
		assert.Equal(t, role != access.Viewer, f.Has("#agent-form"), role)
		assert.False(t, f.Has("#retry-check"), role)
	}
}

func TestCapabilitiesComeFromWhicheverReadTheAuthorMayMake(t *testing.T) {
	t.Parallel()
	for read, other := range map[string]string{installationRead: forAgentsRead, forAgentsRead: installationRead} {
		t.Run(read, func(t *testing.T) {
			t.Parallel()
			s := newSiteWith(t, webtest.Options{Options: apptest.Options{Adjust: func(p *app.Parts) { p.Harness = notInstalled{p.Harness} }}})
			reads, author := s.watchReads(), s.Admin
			if read == forAgentsRead {
				author = s.person(access.Member)
			}
			const fromCapabilities = "OpenClaw is not installed yet"

			reads.fail(read)
			f := s.emptyForm(author)
			assert.Contains(t, f.Text(yourAccess), "could not read what this Installation offers")
			assert.NotContains(t, f.Text("#summary"), fromCapabilities)

			reads.fail()
			assert.Contains(t, f.Press(retryCheck).Text("#summary"), fromCapabilities)
			assert.NotContains(t, reads.seen(), other)
		})
	}
}

func TestAnUncheckedFormIsKeptUntilItsCheckIsAnswered(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	reads := s.watchReads()
	reads.fail(permissionsRead)
	f := s.emptyForm(s.person(access.Builder))
	f.Fill(agentName, "Triage").Fill(apiKey, apptest.Key).Choose("Model", gpt.Name).Press(retryCheck)
	assert.Contains(t, f.Text(yourAccess), "is unchecked")
	assert.NotContains(t, f.HTML, "injected fault")
	assert.Contains(t, s.Logs.String(), "injected fault")
	assert.NotContains(t, reads.seen(), forAgentsRead, "capabilities wait until create is allowed")

	reads.fail()
	f.Fill(apiKey, apptest.Key).Press(retryCheck)
	assert.Contains(t, f.Text(yourAccess), "is allowed")
	assert.Equal(t, "your-access", f.focus())
	assert.False(t, f.Has("#retry-check"))
	assert.Equal(t, "Triage", f.Value(agentName))
	assert.Zero(t, s.holdings(), "the form was complete, but the retry only reads")
}

func TestARetriedCheckThatRefusesGivesThePageOfAFreshLoad(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	reads, viewer := s.watchReads(), s.person(access.Viewer)
	const words = "main h1, main h2, main p:not(.small)"
	fresh := s.emptyForm(viewer).Text(words)
	require.Contains(t, fresh, "is refused")

	for _, htmx := range []bool{false, true} {
		reads.fail(permissionsRead)
		f := s.emptyForm(viewer)
		f.HTMX = htmx
		reads.fail()
		f.Press(retryCheck)
		assert.Equal(t, http.StatusForbidden, f.Status)
		assert.Equal(t, fresh, f.Text(words))
		assert.False(t, f.Has("#agent-form"))
	}
}

func TestAnUncheckedFormWritesOnlyWhatItsAuthorMay(t *testing.T) {
	t.Parallel()
	for role, refusal := range map[access.Role]string{access.Viewer: "Agent permission “create”", access.Member: "Secret permission “operate”"} {
		s := newSite(t)
		s.watchReads().fail(permissionsRead)
		f := s.emptyForm(s.person(role))
		f.Fill(agentName, "Triage").Fill(apiKey, apptest.Key).Choose("Model", gpt.Name)

		assert.Contains(t, f.refused(), refusal)
		assert.Zero(t, s.holdings(), role)
	}
}

func TestAnUncheckedFormShowsAStrangerNoSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Secret("Team key", apptest.Key)
	s.watchReads().fail(permissionsRead)
	tab := s.Browser(s.Nobody("Stranger")).Open("/agents/new?namespace=" + s.Namespace).Follow("#start-empty").Pick("Use a Secret").Sync("#agent-form")

	assert.Equal(t, http.StatusForbidden, tab.Status)
	assert.NotContains(t, tab.HTML, "Team key")
}
