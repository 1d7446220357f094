package providertest

import (
	"cmp"
	"fmt"
	"net/http"

	"berth/internal/provider/internal/wire"
)

// failure is one error as each of the two services words it.
type failure struct {
	status    int
	openAI    wording
	anthropic wording
}

type wording struct {
	kind, code, message string
}

func (f failure) play(c call) {
	if f.status == http.StatusTooManyRequests {
		c.w.Header().Set("Retry-After", "1")
	}
	if c.isAnthropic() {
		wire.AnthropicError(c.w, f.status, f.anthropic.kind, f.anthropic.message)
		return
	}
	wire.OpenAIError(c.w, f.status, f.openAI.kind, f.openAI.code, f.openAI.message)
}

func (c call) isAnthropic() bool {
	return c.r.URL.Path == "/v1/messages" || c.r.Header.Get("Anthropic-Version") != ""
}

// spent is a limit that waiting does not lift, so neither service names a time to retry.
type spent struct{}

func (spent) play(c call) {
	if c.isAnthropic() {
		wire.AnthropicError(c.w, http.StatusBadRequest, "invalid_request_error", "You have reached your specified API usage limits")
		return
	}
	wire.OpenAIError(c.w, http.StatusTooManyRequests, "insufficient_quota", "insufficient_quota", "You exceeded your current quota")
}

// wrongKey repeats the key, as OpenAI does in part, so that a test can show
// that the provider's words do not leak it.
func wrongKey(key string) failure {
	return failure{
		status:    http.StatusUnauthorized,
		openAI:    wording{"invalid_request_error", "invalid_api_key", "Incorrect API key provided: " + key},
		anthropic: wording{kind: "authentication_error", message: "invalid x-api-key"},
	}
}

func unknownModel(model string) failure {
	return failure{
		status:    http.StatusNotFound,
		openAI:    wording{"invalid_request_error", "model_not_found", fmt.Sprintf("The model `%s` does not exist", model)},
		anthropic: wording{kind: "not_found_error", message: "model: " + model},
	}
}

func withStatus(status int) failure {
	worded := func(openAIKind, openAICode, anthropicKind, message string) failure {
		return failure{status, wording{openAIKind, openAICode, message}, wording{kind: anthropicKind, message: message}}
	}
	const overloaded = 529 // Anthropic's own status
	switch {
	case status == http.StatusUnauthorized:
		return wrongKey("***")
	case status == http.StatusForbidden:
		return worded("invalid_request_error", "insufficient_permissions", "permission_error", "This key lacks permission")
	case status == http.StatusTooManyRequests:
		return worded("requests", "rate_limit_exceeded", "rate_limit_error", "Rate limit reached")
	case status == overloaded, status == http.StatusServiceUnavailable:
		return worded("service_unavailable_error", "server_is_overloaded", "overloaded_error", "Overloaded")
	case status >= http.StatusInternalServerError:
		return worded("server_error", "server_error", cmp.Or(anthropicKinds[status], "api_error"), http.StatusText(status))
	default:
		return worded("invalid_request_error", "invalid_request", cmp.Or(anthropicKinds[status], "invalid_request_error"), http.StatusText(status))
	}
}

var anthropicKinds = map[int]string{
	http.StatusPaymentRequired: "billing_error", http.StatusNotFound: "not_found_error", http.StatusConflict: "conflict_error",
	http.StatusRequestEntityTooLarge: "request_too_large", http.StatusGatewayTimeout: "timeout_error",
}
