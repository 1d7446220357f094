package remote

import (
	"context"
	"net/http"
	"time"

	"berth/internal/agent"
	"berth/internal/client"
	"berth/internal/configuration"
	"berth/internal/creation"
	"berth/internal/credential"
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
	// draft is the path of the draft whose journal has what was made for the Agent.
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
	parts, err := work.partsFor(ctx, c)
	if err != nil {
		return err
	}
	defer work.discard(ctx)
	configurationID, err := work.stage(ctx, parts)
	if err != nil {
		return err
	}
	if c.Deploy {
		return work.provision(ctx)
	}
	return work.save(ctx, configurationID)
}

// partsFor lists what must exist before the Agent. A provisioning makes its own Configuration.
func (w *attempt) partsFor(ctx context.Context, c agentCreate) (parts creation.Parts, err error) {
	if parts.Name = *w.Name; !c.Deploy {
		parts.Configuration = &w.Configuration
	}
	var key secret.Secret
	switch {
	case c.Secret != "":
		key, _, err = secrets.find(ctx, w.Session, c.Secret)
	case c.KeyStdin:
		parts.Value = new(string)
		*parts.Value, err = w.secretValue(ctx, "API key")
	default:
		return parts, nil
	}
	if err != nil || !w.HarnessAuth.Is(agent.MethodSource) {
		w.HarnessAuth.Source = &key.Ref
		return parts, err
	}
	target, err := configuration.Model(w.Configuration.Values)
	source := credential.ForKey("", target, key.Ref)
	parts.Source = &creation.SourcePart{Type: source.Type, Config: source.Config, SecretID: key.ID}
	return parts, err
}

// stage has the server make the parts in a draft, so that they outlast no failure
// for good, not even this command's death. It completes the HarnessAuth with them.
func (w *attempt) stage(ctx context.Context, parts creation.Parts) (configurationID string, _ error) {
	if parts == (creation.Parts{Name: parts.Name}) {
		return "", nil
	}
	staged, err := client.Post[creation.Staged](ctx, w.API, w.Path("/drafts"), parts)
	if err != nil {
		return "", err
	}
	w.draft = w.Path("/drafts/" + staged.ID)
	if parts.Source != nil {
		w.HarnessAuth.SourceID = staged.SourceID
	} else if parts.Value != nil {
		w.HarnessAuth.Source = &staged.Secret.Ref
	}
	return staged.ConfigurationID, nil
}

func (w *attempt) provision(ctx context.Context) error {
	started, err := client.Post[struct{ Provisioning provisioning.Job }](ctx, w.API, w.Path("/agents/provision"),
		provisioning.Request{RequestID: naming.NewID("req"), Name: *w.Name, Configuration: w.Configuration, Options: w.Options})
	if err != nil {
		return err
	}
	// The job needs the draft's parts, whether or not this command sees it end.
	job, draft := started.Provisioning, w.draft
	w.draft = ""
	w.Notef("Creating “%s”", *w.Name)
	err = client.Poll(ctx, func() (bool, error) {
		job, err = client.Get[provisioning.Job](ctx, w.API, w.Path("/agents/provision/"+started.Provisioning.ID))
		w.follow(job.Progress)
		return job.Finished(), err
	})
	if err != nil {
		return err
	}
	w.draft = draft
	if err := w.conclude(job.Progress, "“"+*w.Name+"” did not deploy"+when(job.AgentID == "", ", so it was not created")); err != nil {
		return err
	}
	created, err := client.Get[agent.Agent](ctx, w.API, w.Path("/agents/"+job.AgentID))
	if err != nil {
		return err
	}
	return w.Done(created, "Created “%s” (%s). It is running", created.Name, created.ID)
}

func (w *attempt) save(ctx context.Context, configurationID string) error {
	created, err := client.Post[agent.Agent](ctx, w.API, agents.at(w.Session), agent.Input{Name: *w.Name, ConfigurationID: configurationID, Options: w.Options})
	if err != nil {
		return err
	}
	return w.Done(created, "Created “%s” (%s). It is not deployed", created.Name, created.ID)
}

// discard removes the draft, and with it whatever no Agent came to use.
func (w *attempt) discard(ctx context.Context) {
	if w.draft == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if err := w.API.Do(ctx, http.MethodDelete, w.draft, nil); err != nil {
		w.Notef("The draft of “%s” is left. Discard it in the console, or let it expire. %s", *w.Name, err)
	}
}
