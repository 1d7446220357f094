package credential

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"berth/internal/access"
	"berth/internal/connection"
	"berth/internal/fault"
	"berth/internal/provider"
)

const tryTimeout = 30 * time.Second

// Try makes one minimal call to the model of target, for an actor who may
// operate the source. It fails as [connection.Service.Try] does.
func (s *Service) Try(ctx context.Context, actor access.Actor, namespaceID, id string, target provider.Target) error {
	source, err := s.operated(ctx, actor, namespaceID, id)
	if err == nil {
		err = source.Serves(target)
	}
	if err != nil {
		return fault.Under(connection.KeyPath, err)
	}
	if source.Type == ChatGPT {
		up, err := s.openChatGPT(ctx, source)
		if err != nil {
			return fault.Under(connection.KeyPath, err)
		}
		return tryChatGPT(ctx, up, target.Model)
	}
	key, err := s.keyOf(ctx, source)
	if err != nil {
		return fault.Under(connection.KeyPath, err)
	}
	if source.Type.HasAddress() {
		// The address as the gateway will use it.
		if target.BaseURL, err = provider.NormalizeBaseURL(target.BaseURL, target.API); err != nil {
			return err
		}
	}
	return s.Connections.Try(ctx, source.registrant, target, key)
}

// TryAccessToken is [Service.Try] for a service account's token, which the caller has opened.
func (s *Service) TryAccessToken(ctx context.Context, token, model string) error {
	tokens, err := s.ChatGPT.Identify(ctx, token)
	if err != nil {
		return fault.Under(connection.KeyPath, err)
	}
	up := Upstream{Header: http.Header{}, Transport: http.DefaultTransport}
	tokens.Authorize(up.Header)
	if up.Base, err = url.Parse(s.ChatGPT.Backend()); err != nil {
		return err
	}
	return tryChatGPT(ctx, up, model)
}

// tryChatGPT has its own call because the backend only streams, and takes no token limit.
func tryChatGPT(ctx context.Context, up Upstream, model string) error {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	body, err := json.Marshal(map[string]any{
		"model": model, "stream": true, "store": false, "instructions": "Be brief.",
		"input": []map[string]string{{"role": "user", "content": "Reply with OK"}},
	})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, up.Base.JoinPath("responses").String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = up.Header
	request.Header.Set("Content-Type", "application/json")
	response, err := up.Transport.RoundTrip(request)
	if _, known := errors.AsType[*fault.Error](err); known || errors.Is(err, context.Canceled) {
		return fault.Under(connection.KeyPath, err)
	}
	if err != nil {
		return fault.New(fault.DependencyUnavailable, "ChatGPT did not answer")
	}
	defer response.Body.Close()
	return diagnose(response, model)
}

// diagnose repeats nothing that ChatGPT sent, since that may hold a token.
func diagnose(response *http.Response, model string) error {
	switch response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusUnauthorized, http.StatusForbidden:
		return fault.Invalid(connection.KeyPath, "ChatGPT rejected this sign-in. Sign in again")
	case http.StatusTooManyRequests:
		return fault.New(fault.DependencyUnavailable, "This ChatGPT account has reached its usage limit. Try again later")
	case http.StatusBadRequest, http.StatusNotFound:
		if said, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)); bytes.Contains(said, []byte("model")) {
			return fault.Invalid(connection.ModelPath, "ChatGPT does not offer the model %q to this account", model)
		}
	}
	return fault.New(fault.DependencyUnavailable, "ChatGPT is having trouble (HTTP %d). Try again later", response.StatusCode)
}
