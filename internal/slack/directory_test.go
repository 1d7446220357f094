package slack_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/secret"
	"berth/internal/slack"
	"berth/internal/slack/slacktest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const (
	people   = configuration.SlackPeople
	channels = configuration.SlackChannels
)

type fixture struct {
	*apptest.Berth
	tb        testing.TB
	workspace *slacktest.Server
	secretID  string
}

func newFixture(tb testing.TB) fixture {
	tb.Helper()
	f := fixture{Berth: apptest.New(tb, apptest.Options{WithoutSchema: true}), tb: tb}
	f.workspace, f.secretID = f.SlackWorkspace()
	return f
}

func (f fixture) lookup(q slack.Query) (slack.Result, error) {
	q.SecretID = f.secretID
	return f.Slack.Lookup(f.tb.Context(), f.Admin, f.Namespace, q)
}

// settled asks again, as a client does, until the load has ended.
func (f fixture) settled(q slack.Query) (slack.Result, error) {
	for ; ; time.Sleep(20 * time.Millisecond) {
		if result, err := f.lookup(q); !result.Loading {
			return result, err
		}
	}
}

func (f fixture) find(kind configuration.SlackKind, search string) (names []string) {
	f.tb.Helper()
	result, err := f.settled(slack.Query{Kind: kind, Search: search})
	require.NoError(f.tb, err)
	for _, candidate := range result.Candidates {
		names = append(names, candidate.Name)
	}
	return names
}

func (f fixture) replaceToken(value string) {
	f.tb.Helper()
	_, err := f.Secrets.Update(f.tb.Context(), f.Admin, f.Namespace, f.secretID, secret.Patch{Value: &value})
	require.NoError(f.tb, err)
}

func TestPeopleAreFoundByNameOrIDFromOneLoad(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.workspace.SetPageSize(2)
	f.workspace.AddPeople(
		slacktest.Person{ID: "U0001", Name: "Diana Løken", DisplayName: "dee"},
		slacktest.Person{ID: "U0002", Name: "Łana Gone", Deleted: true},
		slacktest.Person{ID: "U0003", Name: "Lana Bot", Bot: true},
		slacktest.Person{ID: "U0004", Name: "José\n\u202eÁlvarez"},
		slacktest.Person{ID: "U0005", Name: "Ken Ito"},
	)

	for search, want := range map[string][]string{
		"":              {"Diana Løken", "José Álvarez", "Ken Ito"},
		" ALVAREZ jose": {"José Álvarez"}, //nolint:gocritic // The stray space is the case.
		"Jose\u0301":    {"José Álvarez"},
		"loken":         {"Diana Løken"},
		"ken":           {"Ken Ito", "Diana Løken"},
		"@dee":          {"Diana Løken"},
		"u0005":         {"Ken Ito"},
		"<@U0005>":      {"Ken Ito"},
		"lana":          nil,
		".*":            nil,
	} {
		assert.Equal(t, want, f.find(people, search), search)
	}
	assert.Equal(t, 3, f.workspace.Calls())
}

func TestChannelsAreFoundBeyondAnEmptyPage(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.workspace.SetPageSize(1)
	f.workspace.AddChannels(
		slacktest.Channel{ID: "C0001", Name: "dev-old", Archived: true},
		slacktest.Channel{ID: "C0002", Name: "dev-plans", Private: true},
		slacktest.Channel{ID: "C0003", Name: "dev"},
	)

	assert.Equal(t, []string{"dev", "dev-plans"}, f.find(channels, "#Dev"))
	assert.Equal(t, []string{"dev-plans"}, f.find(channels, "https://acme.slack.com/archives/C0002"))
}

func TestCursorsLeadThroughEveryMatchOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.workspace.SetPeople(120)
	for _, search := range []string{"person", "erson"} {
		var all []slack.Candidate
		for q, more := (slack.Query{Kind: people, Search: search}), true; more; more = q.Cursor != "" {
			result, err := f.settled(q)
			require.NoError(t, err)
			all, q.Cursor = append(all, result.Candidates...), result.NextCursor
		}

		require.Len(t, all, 120)
		for i, candidate := range all {
			assert.Equal(t, slacktest.Numbered(i+1).ID, candidate.ID)
		}
	}
}

func TestEveryCallNeedsOperateEvenOnceTheListIsLoaded(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.workspace.SetPeople(2)
	first, reader := slacktest.Numbered(1), f.Holder(access.Namespace(f.Namespace), "read secret")
	names := func(actor access.Actor) map[string]string {
		return f.Slack.Names(t.Context(), actor, f.Namespace, f.secretID, people, []string{first.ID, "U0999"})
	}
	assert.Empty(t, names(f.Admin))
	assert.Zero(t, f.workspace.Calls())
	f.find(people, "")

	_, err := f.Slack.Lookup(t.Context(), reader, f.Namespace, slack.Query{SecretID: f.secretID, Kind: people})

	faulttest.Require(t, err, fault.Forbidden)
	assert.Empty(t, names(reader))
	assert.Equal(t, map[string]string{first.ID: first.Name}, names(f.Admin))
}

func TestAQueryThatCannotWorkIsRefusedWithoutACall(t *testing.T) {
	t.Parallel()
	f := newFixture(t)

	_, err := f.lookup(slack.Query{Kind: "groups", Search: string(make([]byte, 201)), Cursor: "-1"})
	faulttest.Require(t, err, fault.InvalidRequest, "/kind", "/query", "/cursor")

	f.replaceToken(apptest.Key)
	_, err = f.lookup(slack.Query{Kind: people})
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, "/secretId"), "starts with xoxb-")

	f.secretID = ""
	_, err = f.lookup(slack.Query{Kind: people})
	faulttest.Require(t, err, fault.InvalidRequest, "/secretId")
	assert.Zero(t, f.workspace.Calls())
}

func BenchmarkLookupAmong20000People(b *testing.B) {
	f := newFixture(b)
	f.workspace.SetPeople(20_000)
	f.find(people, "")
	for b.Loop() {
		require.Len(b, f.find(people, "19999 pers"), 1)
	}
}
