package remote

import (
	"context"
	"net/http"
	"slices"
	"time"

	"berth/internal/agent"
	"berth/internal/client"
	"berth/internal/configuration"
	"berth/internal/creation"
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

// attempt is one run of the command.
type attempt struct {
	*Session
	agent.Proposal
	// made holds the paths of what is of no use without the Agent.
	made []string
	// draft is the path of the draft that holds a typed key, if there is one.
	draft string
}

func (c agentCreate) Run(ctx context.Context, s *Session) error {
	hasKey := c.KeyStdin || c.Secret != ""
	proposal, offersGateway, err := c.propose(ctx, s, c.Name, hasKey || c.CredentialSource != "")
	if err != nil {
		return err
	}
	work := &attempt{Session: s, Proposal: proposal}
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
func (w *attempt) giveKey(ctx context.Context, secretName string) error {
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
	_, err = naming.Free(*w.Name, "key", func(name string) (taken bool, err error) {
		source, err := client.Post[credential.Source](ctx, w.API, sources.at(w.Session), credential.ForKey(name, target, key.Ref))
		if err == nil {
			w.HarnessAuth.SourceID, w.made = source.ID, append(w.made, sources.at(w.Session)+"/"+source.ID)
		} else if fault.Is(err, fault.ResourceConflict) && fault.From(err).Problems()[0].Path == "/name" {
			return true, nil
		}
		return false, err
	})
	return err
}

func (w *attempt) keySecret(ctx context.Context, name string) (key secret.Secret, err error) {
	if name != "" {
		key, _, err = secrets.find(ctx, w.Session, name)
		return key, err
	}
	value, err := w.secretValue(ctx, "API key")
	if err != nil {
		return key, err
	}
	staged, err := client.Post[creation.StagedKey](ctx, w.API, w.Path("/drafts"), creation.KeyInput{Name: *w.Name, Value: value})
	if err == nil {
		w.draft = w.Path("/drafts/" + staged.ID)
	}
	return staged.Secret, err
}

func (w *attempt) provision(ctx context.Context) error {
	started, err := client.Post[struct{ Provisioning provisioning.Job }](ctx, w.API, w.Path("/agents/provision"),
		provisioning.Request{RequestID: naming.NewID("req"), Name: *w.Name, Configuration: w.Configuration, Options: w.Options})
	if err != nil {
		return err
	}
	// The job needs them, whether or not this command sees it end.
	job, lent, draft := started.Provisioning, w.made, w.draft
	w.made, w.draft = nil, ""
	w.Notef("Creating “%s”", *w.Name)
	err = client.Poll(ctx, func() (bool, error) {
		job, err = client.Get[provisioning.Job](ctx, w.API, w.Path("/agents/provision/"+started.Provisioning.ID))
		w.follow(job.Progress)
		return job.Finished(), err
	})
	if err != nil {
		return err
	}
	if w.draft = draft; job.AgentID == "" {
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

func (w *attempt) save(ctx context.Context) error {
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

// undo removes what was made for an Agent that did not come to be, and the draft
// in any case. The server removes nothing that an Agent does use.
func (w *attempt) undo(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	paths := w.made
	if w.draft != "" {
		paths = slices.Insert(paths, 0, w.draft)
	}
	for _, path := range slices.Backward(paths) {
		if err := fault.Ignore(w.API.Do(ctx, http.MethodDelete, path, nil), fault.NotFound); err != nil {
			w.Notef("Left behind: %s. %s", path, err)
		}
	}
}
