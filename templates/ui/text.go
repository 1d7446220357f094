package ui

import (
	"strconv"
	"time"

	"github.com/a-h/templ"
)

const dateLayout = "2 Jan 2006"

// Count is a number with its noun, such as "1 Agent" or "2 Agents".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Current marks the link to where the user is.
func Current(isCurrent bool, kind string) templ.Attributes {
	if !isCurrent {
		return nil
	}
	return templ.Attributes{"aria-current": kind}
}

// ago is relative, so it needs no time zone, until a date says more.
func ago(t time.Time) string {
	const day = 24 * time.Hour
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return Count(int(age/time.Minute), "minute") + " ago"
	case age < day:
		return Count(int(age/time.Hour), "hour") + " ago"
	case age < 30*day:
		return Count(int(age/day), "day") + " ago"
	default:
		return t.Format(dateLayout)
	}
}
