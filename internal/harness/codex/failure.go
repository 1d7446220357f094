package codex

import (
	"encoding/json"
	"fmt"
	"net/http"

	"berth/internal/harness/internal/talk"
)

// outcome is how a turn ended. The error's message is never read: a provider's
// may repeat the key, and the Agent's log has it with Secrets masked.
type outcome struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Error  struct {
		Class failureClass `json:"codexErrorInfo"`
	} `json:"error"`
}

func (o outcome) fault() error {
	switch o.Status {
	case "completed":
		return nil
	case "interrupted":
		return talk.Failure("The Agent stopped before it finished its reply")
	default:
		class := o.Error.Class
		return talk.Failure(class.advice()).Because(fmt.Errorf("turn failed: class %.40q, HTTP status %d", class.name, class.status))
	}
}

// failureClass is sent as a bare name, or as an object with the name as its key.
type failureClass struct {
	name   string
	status int
}

func (c *failureClass) UnmarshalJSON(data []byte) error {
	var detailed map[string]struct {
		Status int `json:"httpStatusCode"`
	}
	if json.Unmarshal(data, &detailed) != nil {
		_ = json.Unmarshal(data, &c.name) // A failure of no known form is still a failure.
	}
	for name, detail := range detailed {
		c.name, c.status = name, detail.Status
	}
	return nil
}

func (c failureClass) advice() string {
	switch c.name {
	case "unauthorized":
		return adviceOn(http.StatusUnauthorized)
	case "usageLimitExceeded", "sessionBudgetExceeded", "apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded":
		return adviceOn(http.StatusPaymentRequired)
	case "rateLimitExceeded":
		return adviceOn(http.StatusTooManyRequests)
	case "badRequest":
		return adviceOn(http.StatusBadRequest)
	case "serverOverloaded", "internalServerError", "flexUnavailable", "policyCapacityUnavailable":
		return adviceOn(http.StatusServiceUnavailable)
	case "modelNotFound":
		return "The provider does not offer this model. Choose another, then deploy again"
	case "contextWindowExceeded":
		return "This conversation is too long for the model. Start a new one"
	case "cyberPolicy", "bioPolicy", "misalignmentPolicyViolation":
		return "The model declined to answer this message"
	case "httpConnectionFailed", "responseStreamConnectionFailed", "responseStreamDisconnected", "responseTooManyFailedAttempts":
		return adviceOn(c.status)
	default:
		return "The Agent could not answer. Its Logs tab says why"
	}
}

// adviceOn explains a provider's HTTP status, which is zero if it sent none.
func adviceOn(status int) string {
	switch {
	case status == 0:
		return "The provider could not be reached, or did not answer in time. Try again"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "The provider rejected this Agent's key. Replace the key. Redeploy only if the Agent then shows Needs redeploy"
	case status == http.StatusPaymentRequired:
		return "This Agent's budget or the provider's credit is spent. Raise it, then try again"
	case status == http.StatusNotFound:
		return "The provider does not offer this model through the Responses API. Check the model and the address, then deploy again"
	case status == http.StatusTooManyRequests:
		return "The provider is limiting requests, or this Agent's budget is spent. Check the budget, or wait a moment and try again"
	case status >= http.StatusInternalServerError:
		return "The provider is having trouble. Wait a moment, then try again"
	default:
		return "The provider rejected the request. The Agent's Logs tab says why"
	}
}
