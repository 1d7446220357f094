// Package wire holds what the console and the API say alike over HTTP.
package wire

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
)

// MaxBody is the most bytes that a request may carry.
const MaxBody = 8 << 20

var statuses = map[fault.Code]int{
	fault.InvalidRequest:        http.StatusBadRequest,
	fault.Unauthenticated:       http.StatusUnauthorized,
	fault.Forbidden:             http.StatusForbidden,
	fault.NotFound:              http.StatusNotFound,
	fault.ResourceConflict:      http.StatusConflict,
	fault.AgentDeleting:         http.StatusConflict,
	fault.AgentNotManaged:       http.StatusConflict,
	fault.AgentNotImported:      http.StatusConflict,
	fault.NamespaceNotEmpty:     http.StatusConflict,
	fault.PayloadTooLarge:       http.StatusRequestEntityTooLarge,
	fault.UnsupportedMediaType:  http.StatusUnsupportedMediaType,
	fault.RateLimited:           http.StatusTooManyRequests,
	fault.DependencyUnavailable: http.StatusServiceUnavailable,

	fault.RepositoryOptionsUnavailable: http.StatusServiceUnavailable,
}

// Status is the HTTP status for a fault's code.
func Status(code fault.Code) int {
	if status, known := statuses[code]; known {
		return status
	}
	return http.StatusInternalServerError
}

// TooLarge is the refusal of a request over [MaxBody].
func TooLarge() *fault.Error {
	return fault.New(fault.PayloadTooLarge, "A request must be %d MiB or smaller", MaxBody>>20)
}

// Unreadable is the refusal of a request that broke off or makes no sense as HTTP.
func Unreadable() *fault.Error {
	return fault.New(fault.InvalidRequest, "This request could not be read. Send it again")
}

// Meta accompanies every JSON reply.
type Meta struct {
	RequestID string `json:"requestId"`
	// NextCursor asks for the next page of a list. The last page has none.
	NextCursor string `json:"nextCursor,omitempty"`
	// NotConfigured marks a list of options that is empty because none is registered.
	NotConfigured bool `json:"notConfigured,omitempty"`
}

// MetaOf returns the Meta of the request that ctx belongs to.
func MetaOf(ctx context.Context) Meta { return Meta{RequestID: audit.RequestID(ctx)} }

// Failure is the JSON form of a refused or failed request.
type Failure struct {
	Fault *fault.Error `json:"error" nullable:"false"`
	Meta  Meta         `json:"meta"`
}

// Report returns what may be shown of err, and logs what may not: a defect, or
// the cause of an outage. Call it once for each error. A fault's own message
// stays out of the log, since it can repeat what was typed.
func Report(ctx context.Context, log *slog.Logger, route string, err error) Failure {
	shown := fault.From(db.Explain(err))
	switch cause := shown.Unwrap(); {
	case errors.Is(err, context.Canceled) && ctx.Err() != nil: // The client left.
	case shown.Code == fault.Internal:
		log.ErrorContext(ctx, "request failed", "route", route, "error", err)
	case Status(shown.Code) == http.StatusServiceUnavailable && cause != nil:
		log.WarnContext(ctx, "dependency unavailable", "route", route, "error", cause)
	}
	return Failure{Fault: shown, Meta: MetaOf(ctx)}
}
