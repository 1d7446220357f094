package chatgpt_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/chatgpt"
	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/fault"
)

// spend makes a model call with tokens and returns its status.
func spend(t *testing.T, client *chatgpt.Client, tokens chatgpt.Tokens) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, client.Backend()+"/responses",
		strings.NewReader(`{"model":"owl","stream":true,"store":false}`))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer placeholder")
	tokens.Authorize(request.Header)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(t, err)
	return response.StatusCode
}

// answering returns a client of a service that has one answer to everything.
func answering(t *testing.T, status int, body string) *chatgpt.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return &chatgpt.Client{AuthURL: server.URL + "/"}
}

func assertOutage(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	assert.Contains(t, fault.From(err).Message, "Try again in a moment")
}

func TestSignsInOnceTheCodeIsEntered(t *testing.T) {
	server := chatgpttest.New(t)
	client := server.Client()
	attempt, err := client.Begin(t.Context())
	require.NoError(t, err)
	assert.Equal(t, server.AuthURL+"/codex/device", attempt.URL)
	_, err = client.Poll(t.Context(), attempt)
	require.ErrorIs(t, err, chatgpt.ErrPending)

	server.Approve(attempt.UserCode)
	tokens, err := client.Poll(t.Context(), attempt)

	require.NoError(t, err)
	assert.Equal(t, chatgpttest.Email, tokens.Email)
	assert.Equal(t, http.StatusOK, spend(t, client, tokens))
	tokens.AccountID = "another"
	assert.Equal(t, http.StatusUnauthorized, spend(t, client, tokens))
}

func TestAnAttemptEndsInAFault(t *testing.T) {
	server := chatgpttest.New(t)
	for name, each := range map[string]struct {
		end  func(*chatgpt.Attempt)
		want error
	}{
		"declined":               {func(a *chatgpt.Attempt) { server.Deny(a.UserCode) }, chatgpt.ErrDenied},
		"expired at the service": {func(a *chatgpt.Attempt) { server.Expire(a.UserCode) }, chatgpt.ErrExpired},
		"past its time":          {func(a *chatgpt.Attempt) { a.ExpiresAt = time.Now() }, chatgpt.ErrExpired},
	} {
		t.Run(name, func(t *testing.T) {
			attempt, err := server.Client().Begin(t.Context())
			require.NoError(t, err)
			each.end(&attempt)

			_, err = server.Client().Poll(t.Context(), attempt)

			require.ErrorIs(t, err, each.want)
			assert.Contains(t, fault.From(err).Message, "Sign in again")
		})
	}
}

func TestBeginReadsEachFormOfTheInterval(t *testing.T) {
	for field, want := range map[string]time.Duration{
		`,"interval":" 7"`: 7 * time.Second,
		`,"interval":7`:    7 * time.Second,
		`,"interval":"0"`:  5 * time.Second,
		``:                 5 * time.Second,
	} {
		attempt, err := answering(t, http.StatusOK, `{"device_auth_id":"d","usercode":"AB-12"`+field+`}`).Begin(t.Context())

		require.NoError(t, err)
		assert.Equal(t, "AB-12", attempt.UserCode)
		assert.Equal(t, want, attempt.Interval, field)
	}
}

func TestAnAnswerOfAnotherKindIsAnOutage(t *testing.T) {
	for body, status := range map[string]int{"<html>": http.StatusOK, "{}": http.StatusOK, "Bad gateway": http.StatusBadGateway} {
		client := answering(t, status, body)

		_, err := client.Begin(t.Context())
		assertOutage(t, err)
		_, err = client.Poll(t.Context(), chatgpt.Attempt{ExpiresAt: time.Now().Add(time.Hour)})
		assertOutage(t, err)
		_, err = client.Refresh(t.Context(), chatgpt.Tokens{Refresh: "rt"})
		assertOutage(t, err)
	}
}

func TestRefreshRotatesTheTokens(t *testing.T) {
	server := chatgpttest.New(t)
	client := server.Client()
	server.SetLifetime(-time.Minute)
	old := server.SignIn()
	require.True(t, old.ExpiresAt.Before(time.Now()))
	require.Equal(t, http.StatusUnauthorized, spend(t, client, old))
	server.SetLifetime(24 * time.Hour)

	fresh, err := client.Refresh(t.Context(), old)

	require.NoError(t, err)
	assert.True(t, fresh.ExpiresAt.After(time.Now()))
	assert.Equal(t, http.StatusOK, spend(t, client, fresh))

	_, err = client.Refresh(t.Context(), old)
	require.ErrorIs(t, err, chatgpt.ErrSignedOut)
	for ; err != nil; err = errors.Unwrap(err) {
		assert.NotContains(t, err.Error(), old.Refresh)
	}
}

func TestRefreshKeepsWhatTheGrantLeavesOut(t *testing.T) {
	old := chatgpt.Tokens{Access: "old", Refresh: "rt", AccountID: "acct", Email: "wren@example.com"}

	fresh, err := answering(t, http.StatusOK, `{"access_token":"new"}`).Refresh(t.Context(), old)

	require.NoError(t, err)
	assert.True(t, fresh.ExpiresAt.After(time.Now()))
	old.Access, old.ExpiresAt = "new", fresh.ExpiresAt
	assert.Equal(t, old, fresh)
}

func TestOnlyARefusedTokenEndsASignIn(t *testing.T) {
	server := chatgpttest.New(t)
	tokens := server.SignIn()

	server.SetDown(true)
	_, err := server.Client().Refresh(t.Context(), tokens)
	assertOutage(t, err)

	server.SetDown(false)
	server.SignOut()
	_, err = server.Client().Refresh(t.Context(), tokens)
	require.ErrorIs(t, err, chatgpt.ErrSignedOut)

	_, err = answering(t, http.StatusBadRequest, `{"error":"invalid_grant"}`).Refresh(t.Context(), tokens)
	require.ErrorIs(t, err, chatgpt.ErrSignedOut)
	_, err = answering(t, http.StatusForbidden, `{"error":{"code":"refresh_token_expired"}}`).Refresh(t.Context(), tokens)
	require.ErrorIs(t, err, chatgpt.ErrSignedOut)
}

func TestAServiceWithoutSignInByCodeIsNoOutage(t *testing.T) {
	_, err := answering(t, http.StatusNotFound, "").Begin(t.Context())

	assert.ErrorContains(t, err, "does not offer sign-in by code")
}

func TestOnlyAFedRAMPWorkspaceAsksForItsRouting(t *testing.T) {
	for isFedRAMP, want := range map[bool]string{true: "true", false: ""} {
		account := fmt.Sprintf(`{"chatgpt_account_id":"acct","chatgpt_account_is_fedramp":%t}`, isFedRAMP)
		idToken := "." + base64.RawURLEncoding.EncodeToString([]byte(`{"https://api.openai.com/auth":`+account+`}`)) + "."
		issued, err := answering(t, http.StatusOK, account).Identify(t.Context(), "at-1")
		require.NoError(t, err)
		signedIn, err := answering(t, http.StatusOK, `{"access_token":"new","id_token":"`+idToken+`"}`).Refresh(t.Context(), chatgpt.Tokens{Refresh: "rt"})
		require.NoError(t, err)

		for _, tokens := range []chatgpt.Tokens{issued, signedIn} {
			header := http.Header{}
			tokens.Authorize(header)
			assert.Equal(t, want, header.Get("X-Openai-Fedramp"))
		}
	}
}

func TestRefreshFollowsNoRedirect(t *testing.T) {
	server := chatgpttest.New(t)
	detour := httptest.NewServer(http.RedirectHandler(server.AuthURL+"/oauth/token", http.StatusTemporaryRedirect))
	defer detour.Close()

	_, err := chatgpt.Client{AuthURL: detour.URL, HTTP: detour.Client()}.Refresh(t.Context(), server.SignIn())

	assertOutage(t, err)
	assert.Zero(t, server.Refreshes())
}
