package trail_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/audit"
	"berth/internal/audit/trail"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/secret"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// berth is an Installation with the questions that these tests ask of it.
type berth struct {
	*apptest.Berth
	t    *testing.T
	home access.Resource
}

func newBerth(t *testing.T) berth {
	b := apptest.New(t, apptest.Options{WithoutSchema: true})
	return berth{b, t, access.Namespace(b.Namespace)}
}

func (b berth) list(home access.Resource, f trail.Filter) []trail.Event {
	b.t.Helper()
	page, err := b.Trail.List(b.t.Context(), b.Admin, home, f, db.Range{})
	require.NoError(b.t, err)
	return page.Items
}

// redate moves the events about the named target to another time.
func (b berth) redate(name, at string) {
	b.t.Helper()
	instant, err := time.Parse(time.RFC3339, at)
	require.NoError(b.t, err)
	b.Exec(`UPDATE audit_events SET at = ? WHERE target_name = ?`, instant, name)
}

// fill records events about the targets "1" to count, all at one instant.
func (b berth) fill(count int) {
	b.Exec(`
		WITH RECURSIVE numbers (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
		INSERT INTO audit_events (at, request_id, actor_id, actor_name, action, namespace_id, target_kind, target_id, target_name, outcome, detail)
		SELECT ?, '', '', '', 'chat', ?, 'agent', '', n, 'succeeded', '' FROM numbers`, count, time.Now(), b.Namespace)
}

func targets(events []trail.Event) (names []string) {
	for _, e := range events {
		names = append(names, e.TargetName)
	}
	return names
}

func TestEachFilterKeepsOnlyItsEvents(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	elodie := b.Actor("Élodie Straße", access.Builder, b.home)
	early := b.Secret("Early", "a")
	_, err := b.Secrets.Create(audit.WithRequestID(t.Context(), "req_1"), elodie, b.Namespace, secret.Input{Name: "Clé 100%", Value: "a"})
	require.NoError(t, err)
	require.Error(t, b.Secrets.Delete(t.Context(), elodie, b.Namespace, b.Secret("Late", "a").ID))
	_, err = b.Namespaces.Rename(t.Context(), b.Admin, b.Namespace, "Renamed")
	require.NoError(t, err)
	b.redate("Early", "2020-03-26T23:59:59.999Z")
	b.redate("Clé 100%", "2020-03-27T00:00:00Z")
	b.redate("Late", "2020-03-27T23:59:59.999Z")
	b.redate("Renamed", "2020-03-28T00:00:00Z")

	for name, c := range map[string]struct {
		filter trail.Filter
		want   []string
	}{
		"none":                        {trail.Filter{}, []string{"Renamed", "Late", "Late", "Clé 100%", "Early"}},
		"part of an actor, any case":  {trail.Filter{Actor: " éLODIE STRASS"}, []string{"Late", "Clé 100%"}},
		"an actor's ID":               {trail.Filter{Actor: elodie.ID}, []string{"Late", "Clé 100%"}},
		"an actor is not a target":    {trail.Filter{Actor: "Early"}, nil},
		"an action":                   {trail.Filter{Action: "Delete"}, []string{"Late"}},
		"a target kind":               {trail.Filter{TargetKind: "namespace"}, []string{"Renamed"}},
		"an outcome":                  {trail.Filter{Outcome: "refused"}, []string{"Late"}},
		"one whole day":               {trail.Filter{From: "2020-03-27", To: "2020-03-27"}, []string{"Late", "Late", "Clé 100%"}},
		"from a day":                  {trail.Filter{From: "2020-03-28"}, []string{"Renamed"}},
		"to a time with an offset":    {trail.Filter{To: "2020-03-27T02:00:00+02:00"}, []string{"Clé 100%", "Early"}},
		"an offset that lost its +":   {trail.Filter{To: "2020-03-27T01:59:59.9999 02:00"}, []string{"Early"}},
		"a name in another form":      {trail.Filter{Search: "CLE\u0301"}, []string{"Clé 100%"}},
		"a wildcard is only itself":   {trail.Filter{Search: "%"}, []string{"Clé 100%"}},
		"a quote is only itself":      {trail.Filter{Search: "' OR 1 --"}, nil},
		"the detail":                  {trail.Filter{Search: "lacks"}, []string{"Late"}},
		"a target's ID":               {trail.Filter{Search: early.ID}, []string{"Early"}},
		"a request's ID":              {trail.Filter{Search: "req_1"}, []string{"Clé 100%"}},
		"several, which must all fit": {trail.Filter{Actor: "élodie", Outcome: "succeeded"}, []string{"Clé 100%"}},
	} {
		assert.Equal(t, c.want, targets(b.list(b.home, c.filter)), name)
	}
}

func TestAFilterThatMakesNoSenseNamesItsField(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	for filter, path := range map[trail.Filter]string{
		{Outcome: "failed"}:                    "/outcome",
		{From: "27/03/2020"}:                   "/from",
		{To: "2020-02-30"}:                     "/to",
		{From: "2020-03-28", To: "2020-03-27"}: "/to",
	} {
		_, err := b.Trail.List(t.Context(), b.Admin, b.home, filter, db.Range{})
		require.True(t, fault.Is(err, fault.InvalidRequest), "%+v: %v", filter, err)
		assert.Equal(t, path, fault.From(err).Details[0].Path)
	}
}

func TestPagesNeitherSkipNorRepeatAsEventsArrive(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	b.fill(5)

	var seen []string
	for r, more := (db.Range{Limit: 2}), true; more; more = r.Cursor != "" {
		page, err := b.Trail.List(t.Context(), b.Admin, b.home, trail.Filter{To: "2999-01-01"}, r)
		require.NoError(t, err)
		seen, r.Cursor = append(seen, targets(page.Items)...), page.Next
		b.Secret("After"+page.Next, "a")
	}

	assert.Equal(t, []string{"5", "4", "3", "2", "1"}, seen)
}

func TestANamespaceAdminSeesOnlyThatNamespace(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	ctx, admin := t.Context(), b.Actor("Ada", access.NamespaceAdmin, b.home)
	b.Secret("Ours", "a")
	other, err := b.Namespaces.Create(ctx, b.Admin, "Other")
	require.NoError(t, err)
	theirs, err := b.Secrets.Create(ctx, b.Admin, other.ID, secret.Input{Name: "Theirs", Value: "a"})
	require.NoError(t, err)
	require.NoError(t, b.Secrets.Delete(ctx, b.Admin, other.ID, theirs.ID))

	page, err := b.Trail.List(ctx, admin, b.home, trail.Filter{}, db.Range{})
	require.NoError(t, err)
	assert.Equal(t, []string{"Ours"}, targets(page.Items))
	assert.Empty(t, b.list(b.home, trail.Filter{Search: theirs.ID}))
	assert.Equal(t, []string{"Theirs", "Theirs", "Other", "Ours"}, targets(b.list(access.Installation(), trail.Filter{})))

	choices, err := b.Trail.Choices(ctx, admin, b.home)
	require.NoError(t, err)
	assert.Equal(t, trail.Choices{Actions: []string{"create"}, TargetKinds: []string{"secret"}}, choices)
	choices, err = b.Trail.Choices(ctx, b.Admin, access.Installation())
	require.NoError(t, err)
	assert.Equal(t, trail.Choices{Actions: []string{"create", "delete"}, TargetKinds: []string{"namespace", "secret"}}, choices)
}

func TestEveryOperationNeedsAdministerOnItsHome(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	for actor, home := range map[access.Actor]access.Resource{
		b.Actor("Builder", access.Builder, b.home):              b.home,
		b.Actor("Admin", access.NamespaceAdmin, b.home):         access.Installation(),
		b.Actor("Admin of none", access.NamespaceAdmin, b.home): access.Namespace(""),
	} {
		_, listErr := b.Trail.List(t.Context(), actor, home, trail.Filter{}, db.Range{})
		_, choicesErr := b.Trail.Choices(t.Context(), actor, home)
		_, exportErr := b.Trail.Export(t.Context(), actor, home, trail.Filter{})
		for _, err := range []error{listErr, choicesErr, exportErr} {
			assert.True(t, fault.Is(err, fault.Forbidden), "%s: %v", actor.Name, err)
		}
	}
}

func TestEventsOutliveTheirActorTargetAndNamespace(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	ctx := t.Context()
	gone, err := b.Namespaces.Create(ctx, b.Admin, "Short-lived")
	require.NoError(t, err)
	ada := b.Actor("Ada", access.NamespaceAdmin, access.Namespace(gone.ID))
	key, err := b.Secrets.Create(ctx, ada, gone.ID, secret.Input{Name: "Old key", Value: "a"})
	require.NoError(t, err)
	before := b.list(access.Installation(), trail.Filter{Actor: ada.ID})

	require.NoError(t, b.Secrets.Delete(ctx, b.Admin, gone.ID, key.ID))
	require.NoError(t, b.Namespaces.Delete(ctx, b.Admin, gone.ID))
	b.Exec(`DELETE FROM principals WHERE id = ?`, ada.ID)

	require.Len(t, before, 1)
	assert.Equal(t, []string{"Ada", "Old key", "Short-lived"}, []string{before[0].ActorName, before[0].TargetName, before[0].NamespaceName})
	assert.Equal(t, before, b.list(access.Installation(), trail.Filter{Actor: ada.ID}))
}
