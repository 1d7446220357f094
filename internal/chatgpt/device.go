package chatgpt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"berth/internal/fault"
)

const (
	codeLifetime    = 15 * time.Minute
	defaultInterval = 5 * time.Second
	// maxReplyBytes leaves room for a page of the plugin catalogue.
	maxReplyBytes = 16 << 20
)

// Attempt is a sign-in that waits for a person to enter UserCode at URL.
type Attempt struct {
	// ID yields the tokens to whoever also has UserCode, so it is a secret.
	ID, UserCode, URL string
	// Interval is the least time between polls.
	Interval  time.Duration
	ExpiresAt time.Time
}

// Begin asks for a new code.
func (c Client) Begin(ctx context.Context) (Attempt, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var issued struct {
		ID       string          `json:"device_auth_id"`
		UserCode string          `json:"user_code"`
		Alias    string          `json:"usercode"`
		Interval json.RawMessage `json:"interval"`
	}
	switch err := c.post(ctx, "usercode", map[string]string{"client_id": clientID}, &issued); {
	case hasStatus(err, http.StatusNotFound):
		return Attempt{}, fault.New(fault.DependencyUnavailable, "The sign-in service does not offer sign-in by code. Use another method, or ask an administrator to check its address").Because(err)
	case err != nil:
		return Attempt{}, unavailable(err)
	}
	attempt := Attempt{
		ID:        issued.ID,
		UserCode:  cmp.Or(issued.UserCode, issued.Alias),
		URL:       c.auth("/codex/device"),
		Interval:  defaultInterval,
		ExpiresAt: time.Now().Add(codeLifetime),
	}
	if attempt.ID == "" || attempt.UserCode == "" {
		return Attempt{}, unavailable(errors.New("the reply holds no code"))
	}
	// The service sends the number as a string.
	if seconds, err := strconv.ParseUint(strings.Trim(string(issued.Interval), `" `), 10, 8); err == nil && seconds > 0 {
		attempt.Interval = time.Duration(seconds) * time.Second
	}
	return attempt, nil
}

// Poll asks once whether the code has been entered, and fails with
// [ErrPending] until then. [ErrExpired] and [ErrDenied] end the attempt; after
// any other error the next poll may succeed. The tokens are given only once.
func (c Client) Poll(ctx context.Context, attempt Attempt) (Tokens, error) {
	if !time.Now().Before(attempt.ExpiresAt) {
		return Tokens{}, expired()
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var grant struct {
		Code     string `json:"authorization_code"`
		Verifier string `json:"code_verifier"`
	}
	err := c.post(ctx, "token", map[string]string{"device_auth_id": attempt.ID, "user_code": attempt.UserCode}, &grant)
	if err != nil {
		return Tokens{}, explainPoll(err)
	}
	return c.exchange(ctx, grant.Code, grant.Verifier)
}

// explainPoll goes by the status, as Codex does, unless the code says more.
func explainPoll(err error) error {
	refusal, refused := errors.AsType[*refusedError](err)
	switch {
	case !refused:
		return unavailable(err)
	case refusal.mentions("expired"):
		return expired()
	case refusal.mentions("declined"), refusal.mentions("denied"):
		return fault.New(fault.InvalidRequest, "The sign-in was declined at ChatGPT. Sign in again to get a new code").Because(ErrDenied)
	case refusal.status == http.StatusForbidden, refusal.status == http.StatusNotFound,
		refusal.mentions("pending"), refusal.mentions("slow_down"):
		return ErrPending
	default:
		return unavailable(err)
	}
}

func expired() error {
	return fault.New(fault.InvalidRequest, "The code has expired. Sign in again to get a new one").Because(ErrExpired)
}

// post calls one step of the device flow.
func (c Client) post(ctx context.Context, step string, fields map[string]string, reply any) error {
	encoded, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.auth("/api/accounts/deviceauth/"+step), bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	return c.send(request, reply)
}

func (c Client) send(request *http.Request, reply any) error {
	response, err := c.httpClient().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return refusalOf(response.StatusCode, body)
	}
	if err := json.Unmarshal(body, reply); err != nil {
		return fmt.Errorf("read the reply: %w", err)
	}
	return nil
}
