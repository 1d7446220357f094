package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"berth/internal/fault"
)

// String lays a check out for a terminal.
func (c Check) String() string {
	verdict := "ok"
	switch {
	case c.Problems() > 0:
		verdict = "PROBLEM"
	case c.Skipped != "":
		verdict = "skipped"
	}
	lines := []string{strings.TrimSuffix(fmt.Sprintf("%-8s %s: %s", verdict, c.Name, cmp.Or(c.Skipped, c.Seen)), ": ")}
	for _, f := range c.Findings {
		lines = append(lines, "       - "+f.Problem)
		switch {
		case f.Repaired:
			lines = append(lines, "         Repaired: "+f.Fix)
		case f.Repairable():
			lines = append(lines, "         Fix, with --repair: "+f.Fix)
		case f.Fix != "":
			lines = append(lines, "         Fix: "+f.Fix)
		}
	}
	return strings.Join(lines, "\n")
}

// explain shows even an unexpected error, since its reader has the data directory.
func explain(err error) string {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known.Message
	}
	return err.Error()
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
