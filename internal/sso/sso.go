// Package sso asks an OpenID Connect provider who someone is, by the code flow
// with PKCE. What that person may then do is for package account to decide.
//
// Nothing about the provider is cached. Sign-ins are rare, and asking each time
// means that rotated keys just work and that nobody is sent to a provider that
// is down.
package sso

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"berth/internal/account"
	"berth/internal/fault"
)

// timeout bounds each request to the provider.
const timeout = 10 * time.Second

// Client is Berth as one provider knows it. Its errors are faults, whose causes
// hold no code or token.
type Client struct {
	name, issuer           string
	clientID, clientSecret string
	scopes                 []string
	groupsClaim            string
}

// Attempt ties the provider's reply to the browser that asked for it, which must
// keep it in the meantime.
type Attempt struct{ State, Nonce, Verifier string }

// Name is what people call the provider.
func (c *Client) Name() string { return c.name }

// Begin returns the address at which to sign in. The provider then sends the
// browser to callback.
func (c *Client) Begin(ctx context.Context, callback string) (Attempt, string, error) {
	provider, err := c.discover(withClient(ctx))
	if err != nil {
		return Attempt{}, "", err
	}
	attempt := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	address := c.oauth(provider, callback).AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier))
	return attempt, address, nil
}

// Finish returns whom the provider vouches for. reply is the query that came to
// callback, and attempt the one that the browser kept under the reply's state.
func (c *Client) Finish(ctx context.Context, callback string, attempt Attempt, reply url.Values) (account.Identity, error) {
	if reply.Has("error") {
		return account.Identity{}, c.declined(reply.Get("error"), reply.Get("error_description"))
	}
	ctx = withClient(ctx)
	provider, err := c.discover(ctx)
	if err != nil {
		return account.Identity{}, err
	}
	tokens, err := c.oauth(provider, callback).Exchange(ctx, reply.Get("code"), oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return account.Identity{}, c.notExchanged(err)
	}
	idToken, err := c.verify(ctx, provider, tokens, attempt.Nonce)
	if err != nil {
		return account.Identity{}, c.untrusted(err)
	}
	return c.identify(ctx, provider, tokens, idToken)
}

func withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: timeout})
}

func (c *Client) discover(ctx context.Context) (*oidc.Provider, error) {
	provider, err := oidc.NewProvider(ctx, c.issuer)
	mismatch, differs := errors.AsType[*oidc.IssuerMismatchError](err)
	if differs && mismatch.Discovered == c.issuer+"/" {
		provider, err = oidc.NewProvider(ctx, mismatch.Discovered)
	} else if differs {
		return nil, fault.New(fault.DependencyUnavailable, "%s goes by another address than Berth was given. An administrator can correct --oidc-issuer", c.name).Because(err)
	}
	if err != nil {
		return nil, c.away(fmt.Errorf("discovery: %.300s", err.Error()))
	}
	return provider, nil
}

func (c *Client) oauth(provider *oidc.Provider, callback string) *oauth2.Config {
	endpoint := provider.Endpoint()
	if c.clientSecret == "" {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return &oauth2.Config{ClientID: c.clientID, ClientSecret: c.clientSecret, Endpoint: endpoint, RedirectURL: callback, Scopes: c.scopes}
}

func (c *Client) verify(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, nonce string) (*oidc.IDToken, error) {
	signed, _ := tokens.Extra("id_token").(string)
	idToken, err := provider.VerifierContext(ctx, &oidc.Config{ClientID: c.clientID}).Verify(ctx, signed)
	switch {
	case err != nil:
		return nil, err
	case idToken.Nonce != nonce:
		return nil, errors.New("the ID token has another attempt's nonce")
	case strings.TrimSpace(idToken.Subject) == "":
		return nil, errors.New("the ID token has no subject")
	}
	return idToken, c.requireOwn(idToken)
}

// requireOwn refuses a token that was issued to another client, and only names
// Berth among its audiences. The verifier leaves that check to its caller.
func (c *Client) requireOwn(idToken *oidc.IDToken) error {
	var issued struct {
		To string `json:"azp"`
	}
	if err := idToken.Claims(&issued); err != nil {
		return err
	}
	if issued.To == c.clientID || issued.To == "" && len(idToken.Audience) == 1 {
		return nil
	}
	return errors.New("the ID token does not say that it was issued to this client")
}
