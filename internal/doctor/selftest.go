package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/chat"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/harness"
	"berth/internal/provider"
	"berth/internal/provider/echo"
)

const (
	selfTestTimeout = 2 * time.Minute
	greeting        = "Is anyone aboard?"
)

// SelfTest deploys an Agent and talks to it through Offline echo. withBerth must
// call use with a Berth that it serves from a new directory, and then remove both.
func SelfTest(ctx context.Context, withBerth func(ctx context.Context, use func(*app.App) error) error) Check {
	ctx, cancel := context.WithTimeout(ctx, selfTestTimeout)
	defer cancel()
	if err := withBerth(ctx, func(berth *app.App) error { return (&trial{App: berth}).run(ctx) }); err != nil {
		return Check{Name: "Self-test", Findings: []Finding{{Problem: explain(err), Fix: "Run this again with --log-level debug to see each step"}}}
	}
	return Check{Name: "Self-test", Seen: "Codex was deployed, and replied through Offline echo"}
}

// trial is one person's use of a new Installation.
type trial struct {
	*app.App
	person access.Actor
	agent  agent.Agent
}

func (t *trial) run(ctx context.Context) error {
	for _, step := range []struct {
		name string
		work func(context.Context) error
	}{{"created", t.create}, {"deployed", t.deploy}, {"talked to", t.talk}} {
		if err := step.work(ctx); err != nil {
			return fmt.Errorf("An Agent could not be %s: %s", step.name, explain(err))
		}
	}
	return nil
}

// create chooses Codex, which starts in a second where OpenClaw takes thirty.
func (t *trial) create(ctx context.Context) (err error) {
	if t.person, err = t.Access.AddPrincipal(ctx, access.Service, "", "Self-test"); err != nil {
		return err
	}
	if err := t.Access.Bind(ctx, t.person.ID, access.InstallationAdmin, access.Installation()); err != nil {
		return err
	}
	namespaces, err := t.Namespaces.List(ctx, t.person, db.Range{})
	if err != nil {
		return err
	}
	values := fmt.Appendf(nil, `{"agents":{"defaults":{"model":{"primary":%[1]q},"models":{%[1]q:{"agentRuntime":{"id":%[2]q}}}}}}`,
		string(provider.Echo)+"/"+echo.Model, harness.Codex)
	config, err := t.Configurations.Create(ctx, t.person, namespaces.Items[0].ID, configuration.Input{Kind: configuration.KindAgent, Values: values})
	if err != nil {
		return err
	}
	t.agent, err = t.Agents.Create(ctx, t.person, config.NamespaceID, agent.Input{Name: "Self-test", ConfigurationID: config.ID})
	return err
}

func (t *trial) deploy(ctx context.Context) error {
	v, err := t.Deployments.Deploy(ctx, t.person, t.agent.NamespaceID, t.agent.ID)
	if err != nil {
		return err
	}
	err = t.Changes.Until(ctx, t.agent.ID, func() (_ bool, err error) {
		v, err = t.Deployments.Version(ctx, t.person, t.agent.NamespaceID, t.agent.ID, v.ID)
		return v.Finished(), err
	})
	if err == nil && v.Status == deployment.Failed {
		err = errors.New(strings.Join(append([]string{v.Error.Message}, v.LogTail...), "\n           "))
	}
	return err
}

func (t *trial) talk(ctx context.Context) error {
	turn, err := t.Chats.Send(ctx, t.person, t.agent.NamespaceID, t.agent.ID, chat.Input{Message: greeting})
	if err != nil {
		return err
	}
	switch turn, err = t.Chats.Follow(ctx, t.person, t.agent.NamespaceID, t.agent.ID, turn, func(chat.Turn) {}); {
	case err != nil:
		return err
	case turn.State != chat.Answered:
		return errors.New(turn.Failure)
	case !strings.Contains(turn.Reply, greeting):
		return fmt.Errorf("it replied %q to %q", turn.Reply, greeting)
	}
	return nil
}
