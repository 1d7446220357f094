package trail

import (
	"database/sql"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/fault"
	"berth/internal/naming"
)

// Filter chooses events, and holds each field as it was typed. An event must
// pass every field that is not empty.
type Filter struct {
	// Actor is part of a name, or a whole ID.
	Actor                       string
	Action, TargetKind, Outcome string
	// From and To are each a day in UTC or an RFC 3339 time. Both are included.
	From, To string
	// Search is part of a name or of the detail, or any whole ID.
	Search string
}

func (f Filter) narrow(where *condition) error {
	from, _, fromErr := period("/from", "From", f.From)
	_, to, toErr := period("/to", "To", f.To)
	if toErr == nil && !to.IsZero() && to.Before(from) {
		toErr = fault.Invalid("/to", "To must be the same as From, or later")
	}
	if err := fault.Join(checkOutcome(f.Outcome), fromErr, toErr); err != nil {
		return err
	}
	if !from.IsZero() {
		where.add(`at >= :from`, "from", from)
	}
	if !to.IsZero() {
		where.add(`at <= :to`, "to", to)
	}
	where.addText(`action = :action`, "action", f.Action)
	where.addText(`target_kind = :kind`, "kind", f.TargetKind)
	where.addText(`outcome = :outcome`, "outcome", f.Outcome)
	where.addText(`(actor_id = :actor OR instr(key_of(actor_name), :actor))`, "actor", f.Actor)
	where.addText(`(:search IN (actor_id, namespace_id, target_id, request_id)
		OR instr(key_of(concat_ws(char(10), actor_name, target_name, detail)), :search))`, "search", f.Search)
	return nil
}

func checkOutcome(text string) error {
	switch audit.Outcome(keyOf(text)) {
	case "", audit.Succeeded, audit.Refused:
		return nil
	}
	return fault.Invalid("/outcome", "Outcome must be “%s” or “%s”", audit.Succeeded, audit.Refused)
}

// period returns the first and last instants that text stands for, or zeros if it is empty.
func period(path, label, text string) (first, last time.Time, err error) {
	if text = strings.TrimSpace(text); text == "" {
		return first, last, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-time.Nanosecond), nil
	}
	// The plus sign of an offset arrives as a space from a URL that was written by hand.
	if instant, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1)); err == nil {
		return instant, instant, nil
	}
	return first, last, fault.Invalid(path, "%s must be a date such as 2026-03-27, or a time such as 2026-03-27T09:30:00Z", label)
}

func keyOf(text string) string { return naming.Key(strings.TrimSpace(text)) }

// condition is a WHERE clause. It has only the terms that are asked for, so that
// SQLite can choose the index that suits them.
type condition struct {
	terms []string
	args  []any
}

func within(home access.Resource) condition {
	where := condition{terms: []string{"true"}}
	if home.Kind != access.KindInstallation {
		where.add(`namespace_id = :namespace`, "namespace", home.ID)
	}
	return where
}

func (c *condition) add(term, name string, value any) {
	c.terms, c.args = append(c.terms, term), append(c.args, sql.Named(name, value))
}

// addText ignores case and the spaces around text, and adds nothing if there is no text.
func (c *condition) addText(term, name, text string) {
	if key := keyOf(text); key != "" {
		c.add(term, name, key)
	}
}

func (c *condition) sql() string { return strings.Join(c.terms, " AND ") }
