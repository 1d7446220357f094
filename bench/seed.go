package main

import (
	"context"
	"errors"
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
	"berth/internal/provider"
	"berth/internal/provider/echo"
	"berth/internal/secret"
	"berth/internal/toolchain"
	"berth/web/session"
)

// A fleet has this many Agents, and a Secret for each. The small one has every
// hundredth name of the large one, so the same requests suit both.
const (
	largeFleet = 10_000
	smallFleet = 100
	// sharedCount is how many Agents and Secrets are shared singly: more than a page.
	sharedCount = 30
)

// teams begin the names, so that what a search finds is not spread evenly over the list.
var teams = []string{"Billing", "Release", "Support"}

// person is someone whom the measurements sign in as.
type person struct {
	access.Actor
	cookie string
}

// fleet is what a data directory holds.
type fleet struct {
	dataDir, namespaceID string
	admin                person
	// member is a Member who also owns every Agent, and may use only the shared Secrets.
	member person
	// guest holds nothing but a binding on each shared Agent and Secret.
	guest          person
	sharedSecretID string
	agentIDs       []string
	// echoIDs are those of the Agents on Offline echo.
	echoIDs []string
}

// seeder fills a data directory through Berth's own operations.
type seeder struct {
	*app.App
	*fleet
}

func seed(ctx context.Context, dataDir string, fill func(context.Context, *seeder) error) (fleet, error) {
	f := fleet{dataDir: dataDir}
	err := f.amend(ctx, func(ctx context.Context, s *seeder) error {
		if err := s.addPeople(ctx); err != nil {
			return err
		}
		return s.Installation.DB.Write(ctx, func(ctx context.Context) error { return fill(ctx, s) })
	})
	return f, err
}

// amend opens the data directory for change.
func (f *fleet) amend(ctx context.Context, change func(context.Context, *seeder) error) error {
	in, err := installation.Open(ctx, f.dataDir, "")
	if err != nil {
		return err
	}
	defer in.Close()
	a, err := offlineApp(ctx, in)
	if err != nil {
		return err
	}
	return change(ctx, &seeder{a, f})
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

func (s *seeder) addPeople(ctx context.Context) error {
	link, err := s.Accounts.IssueLink(ctx, "")
	if err != nil {
		return err
	}
	if s.admin, err = s.signUp(ctx, link, "admin@example.com"); err != nil {
		return err
	}
	namespaces, err := s.Namespaces.List(ctx, s.admin.Actor, db.Range{})
	if err != nil {
		return err
	}
	s.namespaceID = namespaces.Items[0].ID
	if s.member, err = s.invite(ctx, account.Invitation{Email: "member@example.com", RoleID: access.Member, NamespaceID: s.namespaceID}); err != nil {
		return err
	}
	s.guest, err = s.invite(ctx, account.Invitation{Email: "guest@example.com"})
	return err
}

func (s *seeder) invite(ctx context.Context, in account.Invitation) (person, error) {
	invited, err := s.Accounts.Invite(ctx, s.admin.Actor, in)
	if err != nil {
		return person{}, err
	}
	link, err := s.Accounts.NewLink(ctx, s.admin.Actor, invited.ID)
	if err != nil {
		return person{}, err
	}
	return s.signUp(ctx, link.Token, in.Email)
}

func (s *seeder) signUp(ctx context.Context, link, email string) (p person, err error) {
	token, err := s.Accounts.RedeemLink(ctx, link, account.NewCredentials{Email: email, Password: "only for measuring"})
	if err != nil {
		return p, err
	}
	reply := httptest.NewRecorder()
	browser := session.NewStore(s.Accounts, s.Installation.Sealer.CookieKey(), &url.URL{}).Of(httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	if err := browser.Begin(reply, token); err != nil {
		return p, err
	}
	p.cookie, _, _ = strings.Cut(reply.Header().Get("Set-Cookie"), ";")
	p.Actor, err = browser.Actor()
	return p, err
}

// addEchoAgents saves Agents that can be deployed with no account.
func (s *seeder) addEchoAgents(ctx context.Context, count int) error {
	values := fmt.Appendf(nil, `{"agents":{"defaults":{"model":"%s/%s"}}}`, provider.Echo, echo.Model)
	for n := range count {
		config, err := s.Configurations.Create(ctx, s.admin.Actor, s.namespaceID, configuration.Input{Kind: configuration.KindAgent, Values: values})
		if err != nil {
			return err
		}
		made, err := s.Agents.Create(ctx, s.admin.Actor, s.namespaceID, agent.Input{Name: fmt.Sprintf("Echo %05d", n), ConfigurationID: config.ID})
		if err != nil {
			return err
		}
		s.echoIDs = append(s.echoIDs, made.ID)
	}
	return nil
}

func (s *seeder) addAgents(ctx context.Context, size int) (err error) {
	for n := 0; n < largeFleet && err == nil; n += largeFleet / size {
		err = s.addAgent(ctx, n)
	}
	return err
}

func nameOf(n int) string { return fmt.Sprintf("%s %05d", teams[n%len(teams)], n) }

func (s *seeder) addAgent(ctx context.Context, n int) error {
	name := nameOf(n)
	key, err := s.Secrets.Create(ctx, s.admin.Actor, s.namespaceID, secret.Input{Name: name + " key", Value: "sk-never-used"})
	if err != nil {
		return err
	}
	config, err := s.Configurations.Create(ctx, s.admin.Actor, s.namespaceID, configuration.Input{
		Kind: configuration.KindAgent, Values: []byte(`{"agents":{"defaults":{"model":"openai/gpt-bench"}}}`),
	})
	if err != nil {
		return err
	}
	made, err := s.Agents.Create(ctx, s.admin.Actor, s.namespaceID, agent.Input{
		Name: name, ConfigurationID: config.ID, Options: s.withKey(key.ID),
	})
	if err != nil {
		return err
	}
	s.agentIDs = append(s.agentIDs, made.ID)
	return s.share(ctx, n, access.Agent(s.namespaceID, made.ID), access.Secret(s.namespaceID, key.ID))
}

// share picks the last names that both fleets have.
func (s *seeder) share(ctx context.Context, n int, made, key access.Resource) error {
	const step = largeFleet / smallFleet
	err := s.Access.Bind(ctx, s.member.ID, access.Owner, made)
	if n%step != 0 || n < largeFleet-sharedCount*step {
		return err
	}
	s.sharedSecretID = key.ID
	return errors.Join(err,
		s.Access.Bind(ctx, s.member.ID, access.SecretUser, key),
		s.Access.Bind(ctx, s.guest.ID, access.SecretUser, key),
		s.Access.Bind(ctx, s.guest.ID, access.Operator, made))
}

func (s *seeder) withKey(secretID string) agent.Options {
	return agent.Options{HarnessAuth: &agent.HarnessAuth{Method: agent.MethodAPIKey, Source: new(secret.RefTo(s.namespaceID, secretID))}}
}
