package remote

import (
	"context"
	"net/http"
	"slices"
	"time"

	"berth/internal/agent"
	"berth/internal/client"
	"berth/internal/configuration"
	"berth/internal/credential"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/provisioning"
	"berth/internal/secret"
)

// cleanupTimeout bounds what is done after a failure or Ctrl-C.
const cleanupTimeout = 10 * time.Second

type agentCreate struct {
	Name string `arg:"" help:"Name of the Agent."`
	formFlags

	KeyStdin         bool   `xor:"key" help:"Read the API key from standard input, and store it as a Secret."`
	Secret           string `xor:"key" placeholder:"NAME" predictor:"secret" help:"The Secret that holds the API key."`
	CredentialSource string `xor:"key" placeholder:"NAME" help:"A Credential Source that exists already."`
	Gateway          bool   `default:"true" negatable:"" help:"Keep the key from the Agent, behind the Credential Gateway."`
	Deploy           bool   `default:"true" negatable:"" help:"Deploy it too."`
}

var sources = collection[credential.Source]{
	Kind: client.Kind[credential.Source]{Label: "Credential Source", Prefix: "cs", Identify: func(s credential.Source) (string, string) { return s.ID, s.Name }},
	path: "/credential-sources",
}

// creation is one run of the command.
type creation struct {
	*Session
	agent.Proposal
	// made holds the paths of what is of no use without the Agent.
	made []string
}

func (c agentCreate) Run(ctx context.Context, s *Session) error {
	hasKey := c.KeyStdin || c.Secret != ""
	proposal, offersGateway, err := c.propose(ctx, s, c.Name, hasKey || c.CredentialSource != "")
	if err != nil {
		return err
	}
	work := &creation{Session: s, Proposal: proposal}
	// Until there is a Secret, the method alone is checked.
	switch {
	case c.CredentialSource != "":
		source, _, err := sources.find(ctx, s, c.CredentialSource)
		if err != nil {
			return err
		}
		work.HarnessAuth = agent.Through(source.ID)
	case !hasKey:
	case c.Gateway && offersGateway && !work.HarnessAuth.Is(agent.MethodAccessToken):
		work.HarnessAuth = agent.Through("")
	case work.HarnessAuth.Is(agent.MethodAccessToken):
		work.HarnessAuth = &agent.HarnessAuth{Method: agent.MethodAccessToken}
	default:
		work.HarnessAuth = &agent.HarnessAuth{Method: agent.MethodAPIKey}
	}
	if err := s.API.Do(ctx, http.MethodPost, s.Path("/agents/validate"), work.Proposal); err != nil {
		return err
	}
	defer work.undo(ctx)
	if hasKey {
		if err := work.giveKey(ctx, c.Secret); err != nil {
			return err
		}
	}
	if c.Deploy {
		return work.provision(ctx)
	}
	return work.save(ctx)
}

// giveKey completes the HarnessAuth with the named Secret, or else with standard input.
func (w *creation) giveKey(ctx context.Context, secretName string) error {
	key, err := w.keySecret(ctx, secretName)
	if err != nil {
		return err
	}
	if !w.HarnessAuth.Is(agent.MethodSource) {
		w.HarnessAuth.Source = &key.Ref
		return nil
	}
	target, err := configuration.Model(w.Configuration.Values)
	if err != nil {
		return err
	}
	source, err := makeNamed(ctx, w, sources, func(name string) any { return credential.ForKey(name, target, key.Ref) })
	w.HarnessAuth.SourceID = source.ID
	return err
}

func (w *creation) keySecret(ctx context.Context, name string) (key secret.Secret, err error) {
	if name != "" {
		key, _, err = secrets.find(ctx, w.Session, name)
		return key, err
	}
	value, err := w.secretValue(ctx, "API key")
	if err != nil {
		return key, err
	}
	return makeNamed(ctx, w, secrets, func(name string) any { return secret.Input{Name: name, Value: value} })
}

// makeNamed makes a part of the Agent's credential, and names it as the form does.
func makeNamed[Item any](ctx context.Context, w *creation, in collection[Item], body func(name string) any) (item Item, err error) {
	_, err = naming.Free(*w.Name, "key", func(name string) (taken bool, err error) {
		item, err = client.Post[Item](ctx, w.API, in.at(w.Session), body(name))
		if fault.Is(err, fault.ResourceConflict) && fault.From(err).Problems()[0].Path == "/name" {
			return true, nil
		}
		return false, err
	})
	if err == nil {
		id, _ := in.Identify(item)
		w.made = append(w.made, in.at(w.Session)+"/"+id)
	}
	return item, err
}

func (w *creation) provision(ctx context.Context) error {
	started, err := client.Post[struct{ Provisioning provisioning.Job }](ctx, w.API, w.Path("/agents/provision"),
		provisioning.Request{RequestID: naming.NewID("req"), Name: *w.Name, Configuration: w.Configuration, Options: w.Options})
	if err != nil {
		return err
	}
	// The job needs them, whether or not this command sees it end.
	job, lent := started.Provisioning, w.made
	w.made = nil
	w.Notef("Creating “%s”", *w.Name)
	err = client.Poll(ctx, func() (bool, error) {
		job, err = client.Get[provisioning.Job](ctx, w.API, w.Path("/agents/provision/"+started.Provisioning.ID))
		w.follow(job.Progress)
		return job.Finished(), err
	})
	if err != nil {
		return err
	}
	if job.AgentID == "" {
		w.made = lent
	}
	if err := w.conclude(job.Progress, "“"+*w.Name+"” did not deploy"+when(job.AgentID == "", ", so it was not created")); err != nil {
		return err
	}
	created, err := client.Get[agent.Agent](ctx, w.API, w.Path("/agents/"+job.AgentID))
	if err != nil {
		return err
	}
	return w.Done(created, "Created “%s” (%s). It is running", created.Name, created.ID)
}

func (w *creation) save(ctx context.Context) error {
	config, err := client.Post[configuration.Configuration](ctx, w.API, w.Path("/configurations"), w.Configuration)
	if err != nil {
		return err
	}
	w.made = append(w.made, w.Path("/configurations/"+config.ID))
	created, err := client.Post[agent.Agent](ctx, w.API, agents.at(w.Session), agent.Input{Name: *w.Name, ConfigurationID: config.ID, Options: w.Options})
	if err != nil {
		return err
	}
	w.made = nil
	return w.Done(created, "Created “%s” (%s). It is not deployed", created.Name, created.ID)
}

// undo removes what was made for an Agent that did not come to be. The server
// refuses to remove anything that an Agent does use.
func (w *creation) undo(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	for _, path := range slices.Backward(w.made) {
		if err := fault.Ignore(w.API.Do(ctx, http.MethodDelete, path, nil), fault.NotFound); err != nil {
			w.Notef("Left behind: %s. %s", path, err)
		}
	}
}
