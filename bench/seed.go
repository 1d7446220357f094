package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/compute/local"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/harness/openclaw"
	"berth/internal/installation"
	"berth/internal/live"
	"berth/internal/secret"
	"berth/internal/toolchain"
	"berth/web/session"
)

const fleetSize = 10_000

// visitor is the administrator whom the measurements sign in as.
type visitor struct {
	admin       access.Actor
	cookie      string
	namespaceID string
}

// seed fills a new data directory through Berth's own operations.
func seed(ctx context.Context, dataDir string) (visitor, error) {
	in, err := installation.Open(ctx, dataDir, "")
	if err != nil {
		return visitor{}, err
	}
	defer in.Close()
	a, err := offlineApp(ctx, in)
	if err != nil {
		return visitor{}, err
	}
	admin, cookie, err := claim(ctx, a)
	if err != nil {
		return visitor{}, err
	}
	namespaces, err := a.Namespaces.List(ctx, admin, db.Range{})
	if err != nil {
		return visitor{}, err
	}
	v := visitor{admin: admin, cookie: cookie, namespaceID: namespaces.Items[0].ID}
	return v, in.DB.Write(ctx, func(ctx context.Context) (err error) {
		for n := 0; n < fleetSize && err == nil; n++ {
			err = addAgent(ctx, a, admin, v.namespaceID, fmt.Sprintf("Agent %05d", n))
		}
		return err
	})
}

func offlineApp(ctx context.Context, in *installation.Installation) (*app.App, error) {
	cacheDir, err := toolchain.DefaultDir()
	if err != nil {
		return nil, err
	}
	driver, err := local.New(local.Options{DataDir: in.Dir})
	if err != nil {
		return nil, err
	}
	return app.New(ctx, app.Parts{
		Installation: in, Driver: driver, Changes: new(live.Hub), Log: slog.Default(),
		Harness: openclaw.New(&toolchain.Cache{Dir: cacheDir}),
	})
}

func claim(ctx context.Context, a *app.App) (admin access.Actor, cookie string, err error) {
	link, err := a.Accounts.IssueLink(ctx, "")
	if err != nil {
		return admin, "", err
	}
	token, err := a.Accounts.RedeemLink(ctx, link, account.NewCredentials{Email: "admin@example.com", Password: "only for measuring"})
	if err != nil {
		return admin, "", err
	}
	reply := httptest.NewRecorder()
	browser := session.NewStore(a.Accounts, a.Installation.Sealer.CookieKey(), &url.URL{}).Of(httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	if err := browser.Begin(reply, token); err != nil {
		return admin, "", err
	}
	admin, err = browser.Actor()
	cookie, _, _ = strings.Cut(reply.Header().Get("Set-Cookie"), ";")
	return admin, cookie, err
}

func addAgent(ctx context.Context, a *app.App, admin access.Actor, namespaceID, name string) error {
	key, err := a.Secrets.Create(ctx, admin, namespaceID, secret.Input{Name: name + " key", Value: "sk-never-used"})
	if err != nil {
		return err
	}
	config, err := a.Configurations.Create(ctx, admin, namespaceID, configuration.Input{
		Kind: configuration.KindAgent, Values: []byte(`{"agents":{"defaults":{"model":"openai/gpt-bench"}}}`),
	})
	if err != nil {
		return err
	}
	_, err = a.Agents.Create(ctx, admin, namespaceID, agent.Input{
		Name: name, ConfigurationID: config.ID, Options: agent.Options{HarnessAuth: agent.KeyFrom(namespaceID, key.ID)},
	})
	return err
}
