package provider

import (
	"context"
	"net/http"
	"time"

	"berth/internal/outbound"
)

const (
	// tryTimeout leaves a local server time to load the model.
	tryTimeout    = 30 * time.Second
	maxTrialReply = 1 << 20
	// trialTokens is the lowest limit that OpenAI accepts.
	trialTokens = 16
)

// Reasoning models refuse the older name of the token limit, and may spend the
// whole limit on thought and report that as an error.
var (
	saysRenameLimit  = anyOf(`max_completion_tokens`)
	saysLimitReached = anyOf(`output limit was reached`)
)

// Try makes one minimal call to the model of t, which need not be resolved.
// Its error is a [*Failure], or [context.Canceled] if ctx was canceled.
func (c *Client) Try(ctx context.Context, t Target, key string, reach outbound.Reach) error {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()

	trial, err := c.newCall(t, key, reach, func(p protocol) string { return p.route })
	if err != nil {
		return err
	}
	answer, err := trial.ask(ctx)
	if err != nil {
		return err
	}
	if answer.status == http.StatusBadRequest && saysLimitReached.Match(answer.body) {
		return nil // the model ran
	}
	if err := trial.diagnose(answer); err != nil {
		return err
	}
	return trial.checkShape(answer)
}

func (c call) ask(ctx context.Context) (reply, error) {
	prompt := []map[string]string{{"role": "user", "content": "Reply with OK"}}
	if c.target.API == Responses {
		body := map[string]any{"model": c.target.Model, "input": prompt, "max_output_tokens": trialTokens, "store": false}
		return c.send(ctx, http.MethodPost, body, maxTrialReply)
	}

	// The older name goes first: a server that knows only that one ignores
	// the newer, and would generate without a limit.
	body := map[string]any{"model": c.target.Model, "messages": prompt, "max_tokens": trialTokens}
	answer, err := c.send(ctx, http.MethodPost, body, maxTrialReply)
	if err != nil || answer.status != http.StatusBadRequest || !saysRenameLimit.Match(answer.body) {
		return answer, err
	}
	body = map[string]any{"model": c.target.Model, "messages": prompt, "max_completion_tokens": trialTokens}
	return c.send(ctx, http.MethodPost, body, maxTrialReply)
}

// checkShape asks only that the reply be the API's. It may hold no text, as
// when a model is cut off while it reasons.
func (c call) checkShape(r reply) error {
	_, hasResult := fields(r.body)[c.protocol.result]
	switch {
	case hasResult, r.streamed && len(r.body) > 0:
		return nil
	case r.streamed:
		return fail(Unavailable, "The provider ended its answer before the model said anything")
	case r.cut:
		return fail(Unavailable, "The provider's answer is too large to check")
	default:
		return c.wrongAddress("did not answer like the " + c.protocol.name + " API")
	}
}
