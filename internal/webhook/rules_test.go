package webhook

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
)

func TestOrdinaryWaysOfWritingAURLWork(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]Input{
		"https://example.com/a%2Fb/?token=x":   {"https://example.com/a%2Fb/?token=x", JSON},
		"example.com/v1":                       {"https://example.com/v1", JSON},
		"localhost:9000/hook":                  {"http://localhost:9000/hook", JSON},
		"https://me:word@example.com/hook":     {"https://me:word@example.com/hook", JSON},
		"HTTPS://Hooks.Slack.com/services/T/B": {"https://hooks.slack.com/services/T/B", Slack},
	} {
		got, err := Input{URL: " " + typed + "\r\n"}.normalize()
		require.NoError(t, err, typed)
		assert.Equal(t, want, got)
	}
}

func TestARefusalNamesTheFieldAndNotWhatWasTyped(t *testing.T) {
	t.Parallel()
	for in, path := range map[Input]string{
		{URL: ""}:                                    "/url",
		{URL: "ftp://example.com/token"}:             "/url",
		{URL: "https:/example.com/token"}:            "/url",
		{URL: "https://example.com/token%zz"}:        "/url",
		{URL: "curl https://example.com/token"}:      "/url",
		{URL: "https://example.com/token\u200b"}:     "/url",
		{URL: "a.b/" + strings.Repeat("token", 400)}: "/url",
		{"https://example.com/token", "xml"}:         "/format",
	} {
		_, err := in.normalize()
		require.Error(t, err, in)
		assert.Equal(t, path, fault.From(err).Problems()[0].Path)
		assert.NotContains(t, err.Error(), "token")
	}
}

func TestTheWaitGrowsUntilBerthGivesUp(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var waits []string
		for d := newDelivery(Event{}); d.State == Waiting; {
			if d.record(result{mayPass: true}); d.RetryAt != nil {
				waits = append(waits, time.Until(*d.RetryAt).String())
			}
		}
		assert.Equal(t, "1s 3s 9s 27s 1m21s 4m3s 12m9s 30m0s 30m0s", strings.Join(waits, " "))
	})
}

func TestAnAnswerDecidesWhetherAndWhenToTryAgain(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			status           int
			body, retryAfter string
			state            State
			wait             time.Duration
		}{
			{status: http.StatusAccepted, state: Delivered},
			{status: http.StatusGone, state: Failed},
			{status: http.StatusForbidden, body: "action_prohibited", state: Failed},
			{status: http.StatusUnauthorized, state: Waiting, wait: time.Second},
			{status: http.StatusInternalServerError, body: "rollup_error", retryAfter: "soon", state: Waiting, wait: time.Second},
			{status: http.StatusTooManyRequests, retryAfter: "30", state: Waiting, wait: 30 * time.Second},
			{status: http.StatusTooManyRequests, retryAfter: "4000000000", state: Waiting, wait: time.Hour},
			{status: http.StatusServiceUnavailable, retryAfter: time.Now().Add(time.Minute).UTC().Format(http.TimeFormat), state: Waiting, wait: time.Minute},
		} {
			reply := httptest.NewRecorder()
			reply.Header().Set("Retry-After", c.retryAfter)
			http.Error(reply, c.body, c.status)
			d := newDelivery(Event{})

			d.record(answered(reply.Result()))

			if assert.Equal(t, c.state, d.State, c) && c.state == Waiting {
				assert.Equal(t, c.wait, time.Until(*d.RetryAt), c)
			}
		}
	})
}
