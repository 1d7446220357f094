package chatgpt

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"berth/internal/fault"
)

// assumedLifetime is for an access token that does not state its own.
const assumedLifetime = time.Hour

// Tokens is a sign-in. Access and Refresh are secrets.
type Tokens struct {
	Access, Refresh, AccountID, Email string
	// ExpiresAt is when Access stops working.
	ExpiresAt time.Time
	// FedRAMP marks a workspace whose calls must be routed to that environment.
	FedRAMP bool
}

// Authorize sets the headers that the backend demands, replacing any there.
func (t Tokens) Authorize(header http.Header) {
	header.Set("Authorization", "Bearer "+t.Access)
	header.Set("Chatgpt-Account-Id", t.AccountID)
	if t.FedRAMP {
		header.Set("X-Openai-Fedramp", "true")
	}
}

// Refresh trades tokens for new ones, or fails with [ErrSignedOut] if it never
// will. A refresh token works once: callers refresh one at a time, under a
// context that a departing client cannot end, and store the result.
func (c Client) Refresh(ctx context.Context, tokens Tokens) (Tokens, error) {
	if tokens.Refresh == "" {
		return Tokens{}, signedOut()
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ctx, config := c.oauth(ctx)
	granted, err := config.TokenSource(ctx, &oauth2.Token{RefreshToken: tokens.Refresh}).Token()
	if err == nil {
		return tokens.renewed(granted), nil
	}
	err = withoutBody(err)
	if refusal, refused := errors.AsType[*refusedError](err); refused && refusal.endsSignIn() {
		return Tokens{}, signedOut()
	}
	return Tokens{}, unavailable(err)
}

func (e *refusedError) endsSignIn() bool {
	return e.status == http.StatusUnauthorized || e.status == http.StatusBadRequest && e.mentions("invalid_grant") ||
		slices.Contains([]string{"refresh_token_expired", "refresh_token_reused", "refresh_token_invalidated"}, e.code)
}

func signedOut() error {
	return fault.New(fault.DependencyUnavailable, "The ChatGPT sign-in has ended. Sign in again").Because(ErrSignedOut)
}

func (c Client) exchange(ctx context.Context, code, verifier string) (Tokens, error) {
	ctx, config := c.oauth(ctx)
	granted, err := config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return Tokens{}, unavailable(withoutBody(err))
	}
	tokens := Tokens{}.renewed(granted)
	if tokens.AccountID == "" {
		return Tokens{}, fault.New(fault.InvalidRequest, "This account has no ChatGPT workspace. Sign in with another").Because(ErrDenied)
	}
	return tokens, nil
}

func (c Client) oauth(ctx context.Context) (context.Context, *oauth2.Config) {
	return context.WithValue(ctx, oauth2.HTTPClient, c.httpClient()), &oauth2.Config{
		ClientID:    clientID,
		Endpoint:    oauth2.Endpoint{TokenURL: c.auth("/oauth/token"), AuthStyle: oauth2.AuthStyleInParams},
		RedirectURL: c.auth("/deviceauth/callback"),
	}
}

func withoutBody(err error) error {
	if reply, answered := errors.AsType[*oauth2.RetrieveError](err); answered {
		return refusalOf(reply.Response.StatusCode, reply.Body)
	}
	return err
}

// renewed keeps whatever a grant leaves out.
func (t Tokens) renewed(granted *oauth2.Token) Tokens {
	idToken, _ := granted.Extra("id_token").(string)
	identity, access := claimsOf(idToken), claimsOf(granted.AccessToken)
	expiry := cmp.Or(granted.Expiry, time.Now().Add(assumedLifetime))
	if access.Expiry > 0 {
		expiry = time.Unix(access.Expiry, 0)
	}
	return Tokens{
		Access:    granted.AccessToken,
		Refresh:   cmp.Or(granted.RefreshToken, t.Refresh),
		AccountID: cmp.Or(identity.Auth.AccountID, access.Auth.AccountID, t.AccountID),
		Email:     cmp.Or(identity.Email, t.Email),
		ExpiresAt: expiry,
		FedRAMP:   identity.Auth.FedRAMP || idToken == "" && t.FedRAMP,
	}
}

type claims struct {
	Email  string `json:"email"`
	Expiry int64  `json:"exp"`
	Auth   struct {
		AccountID string `json:"chatgpt_account_id"`
		FedRAMP   bool   `json:"chatgpt_account_is_fedramp"`
	} `json:"https://api.openai.com/auth"`
}

// claimsOf is empty for anything but a JWT. It checks no signature: the token
// came straight from its issuer, and grants nothing in Berth.
func claimsOf(token string) claims {
	var found claims
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &found)
	}
	return found
}
