package main

import (
	"os"

	"berth/internal/sso"
)

// clientSecretVariable has no flag, which would show it to every user of the machine.
const clientSecretVariable = "BERTH_OIDC_CLIENT_SECRET"

type ssoFlags struct {
	OIDCIssuer      string `name:"oidc-issuer" placeholder:"URL" help:"The OpenID Connect provider that people can sign in with."`
	OIDCClientID    string `name:"oidc-client-id" placeholder:"ID" help:"Berth's client ID there. A client secret goes in BERTH_OIDC_CLIENT_SECRET."`
	OIDCName        string `name:"oidc-name" placeholder:"NAME" help:"What the sign-in page calls the provider. The default is its host."`
	OIDCScopes      string `name:"oidc-scopes" placeholder:"SCOPES" help:"Scopes to ask for besides openid. The default is email,profile."`
	OIDCGroupsClaim string `name:"oidc-groups-claim" placeholder:"CLAIM" help:"The claim that lists a person's groups. The default is groups."`
}

// singleSignOn returns nil if none of its settings is given.
func (f ssoFlags) singleSignOn() (client *sso.Client, err error) {
	settings := sso.Settings{
		Issuer: f.OIDCIssuer, ClientID: f.OIDCClientID, ClientSecret: os.Getenv(clientSecretVariable),
		Name: f.OIDCName, Scopes: f.OIDCScopes, GroupsClaim: f.OIDCGroupsClaim,
	}
	err = os.Unsetenv(clientSecretVariable) // Installers inherit the rest.
	if err == nil && settings != (sso.Settings{}) {
		client, err = sso.New(settings)
	}
	return client, err
}
