package sso

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"berth/internal/account"
	"berth/internal/fault"
)

// identify reads the ID token, and asks the userinfo endpoint for what it leaves out.
func (c *Client) identify(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, idToken *oidc.IDToken) (account.Identity, error) {
	var signed claims
	if err := idToken.Claims(&signed); err != nil {
		return account.Identity{}, c.untrusted(err)
	}
	if signed.find("_claim_names."+c.groupsClaim) != nil {
		return account.Identity{}, fault.New(fault.Forbidden, "You are in more groups than %s will list. An administrator can make it send only those that Berth uses", c.name)
	}
	who := account.Identity{Issuer: c.issuer, Subject: idToken.Subject}
	who.Email, who.EmailVerified = signed.email()
	groups := signed.find(c.groupsClaim)
	if (groups == nil || !who.EmailVerified) && provider.UserInfoEndpoint() != "" {
		more, err := c.userInfo(ctx, provider, tokens, who.Subject)
		if err != nil {
			return account.Identity{}, err
		}
		if email, verified := more.email(); !who.EmailVerified && email != "" {
			who.Email, who.EmailVerified = email, verified
		}
		if groups == nil {
			groups = more.find(c.groupsClaim)
		}
	}
	who.Groups = texts(groups)
	return who, nil
}

func (c *Client) userInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string) (claims, error) {
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return nil, c.away(fmt.Errorf("userinfo: %.300s", strings.ReplaceAll(err.Error(), tokens.AccessToken, "[token]")))
	}
	if info.Subject != subject {
		return nil, c.untrusted(errors.New("userinfo is about another subject"))
	}
	var more claims
	if err := info.Claims(&more); err != nil {
		return nil, c.untrusted(err)
	}
	return more, nil
}

type claims map[string]any

// email also takes xms_edov, which Entra ID sends in place of email_verified.
func (c claims) email() (address string, verified bool) {
	address, _ = c["email"].(string)
	return address, address != "" && (isTrue(c["email_verified"]) || isTrue(c["xms_edov"]))
}

// find follows a dotted path. Any of its dots may instead be part of a name, as
// in "https://example.com/groups".
func (c claims) find(path string) any {
	if value, found := c[path]; found {
		return value
	}
	for i, char := range path {
		if inner, nested := c[path[:i]].(map[string]any); nested && char == '.' {
			return claims(inner).find(path[i+1:])
		}
	}
	return nil
}

func isTrue(value any) bool { return strings.EqualFold(fmt.Sprint(value), "true") }

// texts reads a list of strings, or a single one.
func texts(value any) (found []string) {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	for _, item := range list {
		if text, _ := item.(string); text != "" {
			found = append(found, text)
		}
	}
	return found
}
