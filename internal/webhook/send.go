package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"berth/internal/access"
	"berth/internal/outbound"
)

const (
	sendTimeout = 15 * time.Second
	// maxReply is enough for any of Slack's error codes, and nothing else in a reply is used.
	maxReply = 256
)

// result is what came of one attempt.
type result struct {
	outcome     string
	isDelivered bool
	// mayPass means that the failure is worth another attempt, no sooner than retryAfter.
	mayPass    bool
	retryAfter time.Duration
}

// send returns an error only if Berth could not make the attempt, or ctx ended.
func (s *Service) send(ctx context.Context, to endpoint, d Delivery) (result, error) {
	transport, err := s.Connections.TransportToTyped(ctx, access.Actor{ID: to.savedBy})
	if err != nil {
		return result{}, err
	}
	patience, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	request, err := to.request(patience, d)
	if err != nil {
		return result{}, err
	}
	client := http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return unanswered(err), ctx.Err()
	}
	defer response.Body.Close()
	return answered(response), nil
}

func (to endpoint) request(ctx context.Context, d Delivery) (*http.Request, error) {
	body, err := d.Event.encode(to.format)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the webhook's stored URL cannot be read")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Berth")
	if to.format != JSON {
		return request, nil
	}
	signer, err := standardwebhooks.NewWebhook(to.SigningKey)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(d.ID, now, body)
	request.Header.Set(standardwebhooks.HeaderWebhookID, d.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, err
}

func unanswered(err error) result {
	failure := outbound.Explain("the receiver", err)
	if failure.Cause == outbound.Refused {
		// The guard's reason has part of the URL, which is sealed.
		return result{outcome: "Berth may not connect to this address for the person who saved it. Save it again to see why"}
	}
	return result{outcome: failure.Message, mayPass: failure.Cause != outbound.NotHTTPS}
}

const (
	slackGone      = "Slack no longer knows this URL. Make a new incoming webhook there, and save its URL"
	slackForbidden = "An admin of the Slack workspace has restricted posting to the channel"
)

// slackErrors explain the bodies with which Slack refuses for good.
var slackErrors = map[string]string{
	"no_service": slackGone, "no_service_id": slackGone, "no_active_hooks": slackGone, "invalid_token": slackGone,
	"no_team": slackGone, "team_disabled": slackGone,
	"action_prohibited": slackForbidden, "posting_to_general_channel_denied": slackForbidden,
	"channel_not_found":   "The Slack channel no longer exists",
	"user_not_found":      "The person to whom Slack would send it no longer exists",
	"channel_is_archived": "The Slack channel is archived",
	"invalid_payload":     "Slack could not read the message",
	"no_text":             "The receiver wants Slack's format. Save the webhook with that",
}

func answered(response *http.Response) result {
	status := response.StatusCode
	r := result{outcome: strings.TrimSpace(fmt.Sprintf("The receiver answered %d %s", status, http.StatusText(status)))}
	switch status / 100 {
	case 2:
		r.isDelivered = true
	case 3:
		r.outcome += ". Berth follows no redirect, so save the URL that it leads to"
	default:
		reply, _ := io.ReadAll(io.LimitReader(response.Body, maxReply)) // The status says enough.
		if explanation, isFinal := slackErrors[string(bytes.TrimSpace(reply))]; isFinal {
			r.outcome += ". " + explanation
		} else {
			// A 401 or a 404 may well be a receiver that is still being set up.
			r.mayPass, r.retryAfter = status != http.StatusGone, retryAfter(response.Header.Get("Retry-After"))
		}
	}
	return r
}

// retryAfter reads a number of seconds or a date. Anything else asks for no wait.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}
