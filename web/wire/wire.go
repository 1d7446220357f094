// Package wire holds what the console and the API say alike over HTTP.
package wire

import (
	"context"
	"net/http"

	"berth/internal/audit"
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
	fault.NamespaceNotEmpty:     http.StatusConflict,
	fault.PayloadTooLarge:       http.StatusRequestEntityTooLarge,
	fault.UnsupportedMediaType:  http.StatusUnsupportedMediaType,
	fault.RateLimited:           http.StatusTooManyRequests,
	fault.DependencyUnavailable: http.StatusServiceUnavailable,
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

// Meta accompanies every JSON reply.
type Meta struct {
	RequestID string `json:"requestId"`
	// NextCursor asks for the next page of a list. The last page has none.
	NextCursor string `json:"nextCursor,omitempty"`
}

// MetaOf returns the Meta of the request that ctx belongs to.
func MetaOf(ctx context.Context) Meta { return Meta{RequestID: audit.RequestID(ctx)} }

// Failure is the JSON form of a refused or failed request.
type Failure struct {
	Error *fault.Error `json:"error"`
	Meta  Meta         `json:"meta"`
}
