package gateway

import (
	"encoding/json"
	"net/http"

	"berth/internal/fault"
	"berth/internal/provider"
)

// refusal is how the providers word one kind of failure.
type refusal struct {
	status                 int
	openAIType, openAICode string
	anthropicType          string
}

var refusals = map[fault.Code]refusal{
	fault.InvalidRequest:        {http.StatusBadRequest, "invalid_request_error", "invalid_request", "invalid_request_error"},
	fault.Unauthenticated:       {http.StatusUnauthorized, "invalid_request_error", "invalid_api_key", "authentication_error"},
	fault.Forbidden:             {http.StatusForbidden, "invalid_request_error", "permission_denied", "permission_error"},
	fault.NotFound:              {http.StatusNotFound, "invalid_request_error", "unknown_url", "not_found_error"},
	fault.PayloadTooLarge:       {http.StatusRequestEntityTooLarge, "invalid_request_error", "request_too_large", "request_too_large"},
	fault.RateLimited:           {http.StatusTooManyRequests, "insufficient_quota", "insufficient_quota", "rate_limit_error"},
	fault.DependencyUnavailable: {http.StatusBadGateway, "server_error", "bad_gateway", "api_error"},
	fault.Internal:              {http.StatusInternalServerError, "server_error", "server_error", "api_error"},
}

// refuse answers in the provider's own shape, which is all that a runtime can read.
func (g *Gateway) refuse(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() != nil {
		return // The Agent left.
	}
	failure := fault.From(err)
	words, known := refusals[failure.Code]
	if !known || failure.Code == fault.Internal {
		words = refusals[fault.Internal]
		g.Log.ErrorContext(r.Context(), "gateway request failed", "error", err)
	}
	type object = map[string]any
	body := object{"error": object{"message": failure.Message, "type": words.openAIType, "param": nil, "code": words.openAICode}}
	if protocolOf(r) == provider.Messages {
		body = object{"type": "error", "error": object{"type": words.anthropicType, "message": failure.Message}}
	}
	if words.status < http.StatusInternalServerError {
		// Both providers' clients would otherwise retry a 429.
		w.Header().Set("X-Should-Retry", "false")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(words.status)
	_ = json.NewEncoder(w).Encode(body) // Fails only if the Agent has left.
}
