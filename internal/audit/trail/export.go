package trail

import (
	"context"
	"encoding/csv"
	"io"
	"strings"
	"unicode"

	"berth/internal/access"
	"berth/internal/db"
)

const (
	// Without byteOrderMark, Excel reads the file in the machine's old code page.
	byteOrderMark = "\uFEFF"
	timeLayout    = "2006-01-02T15:04:05.000Z07:00"
)

var header = []string{
	"time", "actor_name", "actor_id", "action", "target_kind", "target_name", "target_id",
	"namespace_name", "namespace_id", "outcome", "detail", "request_id",
}

// Export returns a function that writes every event of [Service.List] as CSV. A
// refusal comes from Export itself, before anything is written.
//
// The function reads a page at a time, so a slow reader holds neither memory nor
// a database connection, and one who loses the permission gets no further.
func (s *Service) Export(ctx context.Context, actor access.Actor, home access.Resource, f Filter) (func(io.Writer) error, error) {
	page, err := s.List(ctx, actor, home, f, db.Range{Limit: db.MaxLimit})
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		if _, err := io.WriteString(w, byteOrderMark+strings.Join(header, ",")+"\n"); err != nil {
			return err
		}
		for {
			if err := csv.NewWriter(w).WriteAll(rowsOf(page.Items)); err != nil || page.Next == "" {
				return err
			}
			if page, err = s.List(ctx, actor, home, f, db.Range{Limit: db.MaxLimit, Cursor: page.Next}); err != nil {
				return err
			}
		}
	}, nil
}

func rowsOf(events []Event) [][]string {
	rows := make([][]string, len(events))
	for i, e := range events {
		rows[i] = asText(e.At.Format(timeLayout), e.ActorName, e.ActorID, e.Action, e.TargetKind, e.TargetName, e.TargetID,
			e.NamespaceName, e.NamespaceID, string(e.Outcome), e.Detail, e.RequestID)
	}
	return rows
}

// asText puts an apostrophe before each cell that a spreadsheet might take for a
// formula. Any cell can be one: a refused caller chooses even the IDs.
func asText(cells ...string) []string {
	for i, cell := range cells {
		if strings.IndexFunc(cell, mayBeginFormula) == 0 {
			cells[i] = "'" + cell
		}
	}
	return cells
}

// Some spreadsheets skip white space first, and some take the full-width signs too.
func mayBeginFormula(r rune) bool {
	return strings.ContainsRune("=+-@＝＋－＠", r) || unicode.IsSpace(r)
}
