package sso

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
)

// Settings describe the provider, as an administrator typed them.
type Settings struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// Name is what people call the provider. The default is the issuer's host.
	Name string
	// Scopes are separated by spaces or commas. The default is "email profile",
	// and "openid" is always asked for.
	Scopes string
	// GroupsClaim is a claim's name, or a dotted path to it. The default is "groups".
	GroupsClaim string
}

// New checks the settings without contacting the provider, so that Berth starts
// while the provider is down.
func New(s Settings) (*Client, error) {
	issuer, err := parseIssuer(s.Issuer)
	if err != nil {
		return nil, err
	}
	clientID := strings.TrimSpace(s.ClientID)
	if clientID == "" {
		return nil, errors.New("single sign-on needs --oidc-client-id: the ID under which Berth is registered at the provider")
	}
	scopes := strings.Fields(strings.ReplaceAll(cmp.Or(s.Scopes, "email profile"), ",", " "))
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = slices.Insert(scopes, 0, oidc.ScopeOpenID)
	}
	return &Client{
		name:         cmp.Or(strings.TrimSpace(s.Name), issuer.Hostname()),
		issuer:       issuer.String(),
		clientID:     clientID,
		clientSecret: strings.TrimSpace(s.ClientSecret),
		scopes:       scopes,
		groupsClaim:  cmp.Or(strings.TrimSpace(s.GroupsClaim), "groups"),
	}, nil
}

// parseIssuer gives every way of typing an issuer the same form, with no last slash.
func parseIssuer(text string) (*url.URL, error) {
	text = strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(text), "/"), "/.well-known/openid-configuration")
	if text == "" {
		return nil, errors.New("single sign-on needs --oidc-issuer: the provider's address, such as https://id.example.com/realms/staff")
	}
	issuer, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || issuer.Host == "" || issuer.User != nil || issuer.RawQuery != "" || issuer.Fragment != "" {
		return nil, errors.New("--oidc-issuer must look like https://id.example.com/realms/staff")
	}
	if issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer.Hostname())) {
		return nil, errors.New("--oidc-issuer must start with https://, unless the provider is on loopback")
	}
	return issuer, nil
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host) // A name yields the zero address, which is not loopback.
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}
