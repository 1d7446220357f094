package client

import (
	"errors"
	"strings"

	"berth/internal/fault"
)

// errOutage is the cause of a failure that may pass, as while Berth restarts.
var errOutage = errors.New("no answer")

// IsOutage reports whether Berth could not be reached.
func IsOutage(err error) bool { return errors.Is(err, errOutage) }

// Refusal is a failure that Berth reported.
type Refusal struct { //nolint:errname // Berth's word for it.
	Fault     *fault.Error
	RequestID string
}

// Error gives each problem a line.
func (r *Refusal) Error() string {
	var lines []string
	for _, problem := range r.Fault.Problems() {
		if problem.Path == "" {
			lines = append(lines, problem.Message)
		} else {
			lines = append(lines, problem.Message+" (at "+problem.Path+")")
		}
	}
	if len(r.Fault.Details) > 0 && !strings.HasPrefix(lines[0], r.Fault.Message) {
		lines = append([]string{r.Fault.Message}, lines...)
	}
	if r.Fault.Code == fault.Internal {
		lines = append(lines, "Request ID: "+r.RequestID)
	}
	return strings.Join(lines, "\n")
}

func (r *Refusal) Unwrap() error { return r.Fault }
