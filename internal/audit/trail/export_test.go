package trail_test

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/audit/trail"
	"berth/internal/db"
	"berth/internal/fault"
)

// export returns the CSV file's rows, its header first.
func (b berth) export(f trail.Filter) [][]string {
	b.t.Helper()
	write, err := b.Trail.Export(b.t.Context(), b.Admin, access.Installation(), f)
	require.NoError(b.t, err)
	var file strings.Builder
	require.NoError(b.t, write(&file))
	text, marked := strings.CutPrefix(file.String(), "\uFEFF")
	require.True(b.t, marked, "Excel needs the byte-order mark to read accents")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(b.t, err)
	return rows
}

func column(rows [][]string, name string) (cells []string) {
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], name)])
	}
	return cells
}

func TestAnAgentsNameIsTextInTheExport(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	for name, cell := range map[string]string{
		"=1+1":               "'=1+1",
		"+1":                 "'+1",
		"-rf":                "'-rf",
		"@SUM(A1)":           "'@SUM(A1)",
		"＝1+1":               "'＝1+1",
		`Say "hi", then =go`: `Say "hi", then =go`,
		"Équipe 翻译 🦀":        "Équipe 翻译 🦀",
	} {
		assert.Equal(t, []string{cell}, column(b.export(trail.Filter{Search: b.Agent(name).ID}), "target_name"))
	}
}

func TestEveryColumnIsGuardedAndUnderItsOwnHeading(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	require.NoError(t, audit.Record(audit.WithRequestID(t.Context(), "req_1"), b.DB, audit.Event{
		ActorID: "=actor", ActorName: "\t=1", Action: "read", NamespaceID: "-ns", Outcome: audit.Refused,
		TargetKind: "agent", TargetID: "\r=2", TargetName: "Triage", Detail: " =3\nand more",
	}))
	b.redate("Triage", "2020-03-27T09:30:00.25Z")

	rows := b.export(trail.Filter{})

	for heading, cell := range map[string]string{
		"time": "2020-03-27T09:30:00.250Z", "actor_name": "'\t=1", "actor_id": "'=actor", "action": "read",
		"target_kind": "agent", "target_name": "Triage", "target_id": "'\r=2", "namespace_name": "", "namespace_id": "'-ns",
		"outcome": "refused", "detail": "' =3\nand more", "request_id": "req_1",
	} {
		assert.Equal(t, []string{cell}, column(rows, heading), heading)
	}
}

func TestAnExportHasEveryPageOfItsFilter(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	b.Secret("Not a chat", "a")
	b.fill(db.MaxLimit + 1)

	var want []string
	for n := db.MaxLimit + 1; n > 0; n-- {
		want = append(want, strconv.Itoa(n))
	}
	assert.Equal(t, want, column(b.export(trail.Filter{Action: "chat"}), "target_name"))
	assert.Len(t, b.export(trail.Filter{Action: "deploy"}), 1, "only the header")
}

func TestAnExportStopsWhenThePermissionIsTakenAway(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	admin := b.Actor("Ada", access.NamespaceAdmin, b.home)
	b.fill(db.MaxLimit + 1)
	write, err := b.Trail.Export(t.Context(), admin, b.home, trail.Filter{})
	require.NoError(t, err)

	require.NoError(t, b.Access.Disarm(t.Context(), admin.ID))

	assert.True(t, fault.Is(write(io.Discard), fault.Forbidden))
}
