package openclaw

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"berth/internal/harness/internal/talk"
)

// runFailure is how the gateway describes a failed run.
type runFailure struct {
	// Text is never passed on: a provider's error may repeat the key, and the
	// Agent's log has the same text with Secrets masked.
	Text   string `json:"errorMessage"`
	Kind   string `json:"errorKind"`
	Detail struct {
		Reason string `json:"failoverReason"`
		Status int    `json:"httpStatus"`
	} `json:"errorDetail"`
}

func (f runFailure) fault() error {
	cause := fmt.Errorf("run failed: kind %.40q, reason %.40q, HTTP status %d", f.Kind, f.Detail.Reason, f.Detail.Status)
	// OpenClaw gives no class to the pause that follows a rejection. The pause
	// is stored, so it outlasts a deploy with a new key.
	if strings.Contains(f.Text, "temporarily disabled after a provider auth/billing failure") {
		return talk.Failure("The provider rejected this Agent's key a moment ago, so OpenClaw pauses its calls for up to 10 minutes, even with a new key. Check the key and the account's credit, then try again").Because(cause)
	}
	return talk.Failure(cmp.Or(advice(f.Detail.Reason), advice(f.Kind), advice(classFromCodex(f.Text)), "The Agent could not answer. Its Logs tab says why")).Because(cause)
}

// classFromCodex reads the provider's status from an error of Codex's, which
// the gateway passes on without a class.
func classFromCodex(text string) string {
	var status int
	_, _ = fmt.Sscanf(text, "unexpected status %d", &status) // Any other text leaves it zero.
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return "auth"
	case http.StatusPaymentRequired:
		return "billing"
	case http.StatusNotFound:
		return "model_not_found"
	default:
		return ""
	}
}

// advice is empty for a class of failure that says nothing useful.
func advice(class string) string {
	switch class {
	case "auth", "auth_permanent":
		return "The provider rejected this Agent's key. Replace the key. Redeploy only if the Agent then shows Needs redeploy"
	case "billing":
		return "The provider's account is out of credit. Add credit, then try again"
	case "model_not_found":
		return "The provider does not offer this model. Choose another, then deploy again"
	case "rate_limit":
		return "The provider is limiting requests. Wait a moment, then try again"
	case "overloaded", "server_error":
		return "The provider is having trouble. Wait a moment, then try again"
	case "timeout":
		return "The provider could not be reached, or did not answer in time. Try again"
	case "tls_certificate":
		return "The provider's certificate is not trusted. Check its address"
	case "context_overflow", "context_length":
		return "This conversation is too long for the model. Start a new one"
	case "format":
		return "The provider rejected the request. The Agent's Logs tab says why"
	case "empty_response":
		return "The provider sent an empty answer. Try again, or choose another model"
	case "refusal":
		return "The model declined to answer this message"
	default:
		return ""
	}
}
