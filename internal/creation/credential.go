package creation

import (
	"context"
	"strings"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/credential"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/outbound"
	"berth/internal/secret"
)

// credentialStages saves what the form's credential needs, and returns it with the IDs filled in.
func (w *work) credentialStages(ctx context.Context, plan draft.Plan) (c draft.Credential, err error) {
	if c = plan.Credential; c.SourceID != "" && c.SourceID == w.form.Journal[StageSource].ResourceID {
		return c, nil
	}
	if c.SecretID, err = w.secretStage(ctx, c); err != nil {
		return c, fault.Under(connection.KeyPath, err)
	}
	if !c.Register {
		if w.form.Journal.Has(StageSource) {
			err = w.rewind(ctx, StageSource)
		}
		return c, err
	}
	if c.SourceID, err = w.sourceStage(ctx, plan, c.SecretID); err != nil {
		w.form.SourceRefusal = fault.From(err).Message
	}
	return c, fault.Move(err, func(path string) string {
		if path == credential.AddressPath {
			return string(draft.FieldBaseURL)
		}
		return connection.KeyPath
	})
}

// secretStage returns the ID of the Secret that holds the model key, if any.
func (w *work) secretStage(ctx context.Context, c draft.Credential) (string, error) {
	saved := w.form.Journal[StageSecret]
	if !c.Typed {
		if w.form.Journal.Has(StageSecret) && saved.ResourceID != c.SecretID {
			return c.SecretID, w.rewind(ctx, StageSecret)
		}
		return c.SecretID, nil
	}
	digest := w.form.Draft.KeyScope() + " " + w.Sealer.Digest(w.form.ID, w.key)
	if w.key == "" || saved.digest == digest {
		return saved.ResourceID, nil
	}
	err := w.commit(ctx, StageSecret, func(ctx context.Context) (Entry, error) {
		created, err := w.saveSecret(ctx, "key", w.key)
		return Entry{created.ID, digest}, err
	})
	return w.form.Journal[StageSecret].ResourceID, err
}

// sourceStage registers the key with the gateway, unless that very registration is saved.
func (w *work) sourceStage(ctx context.Context, plan draft.Plan, secretID string) (string, error) {
	target, err := configuration.Model(plan.Values)
	if err != nil {
		return "", err
	}
	in := credential.ForKey("", target, secret.RefTo(w.form.NamespaceID, secretID))
	if saved := w.form.Journal[StageSource]; saved.digest == registration(in.Type, in.Config, secretID) {
		if err := w.checkRegistration(ctx); !fault.Is(err, fault.ResourceConflict) {
			return saved.ResourceID, err
		}
	}
	return w.register(outbound.LookUp(ctx, in.Config.BaseURL), plan.Name, in.Type, in.Config, secretID)
}

// register saves a source as "<Agent name> key", and checks what came back.
func (w *work) register(ctx context.Context, agentName string, kind credential.Type, config credential.Config, secretID string) (string, error) {
	in := credential.Input{Type: kind, Config: config, Secrets: kind.Holding(secret.RefTo(w.form.NamespaceID, secretID))}
	sent := registration(kind, config, secretID)
	err := w.commit(ctx, StageSource, func(ctx context.Context) (_ Entry, err error) {
		if in.Name, err = w.Sources.FreeName(ctx, w.form.NamespaceID, agentName, "key"); err != nil {
			return Entry{}, err
		}
		created, err := w.Sources.Create(ctx, w.actor, w.form.NamespaceID, in)
		if err == nil && registration(created.Type, created.Config, created.SecretID()) != sent {
			err = mismatch("Credential Source")
		}
		return Entry{created.ID, sent}, err
	})
	return w.form.Journal[StageSource].ResourceID, err
}

// checkRegistration refuses a saved source that is no longer what was sent.
func (w *work) checkRegistration(ctx context.Context) error {
	entry := w.form.Journal[StageSource]
	if entry.digest == "" {
		return nil
	}
	saved, err := w.Sources.Find(ctx, w.form.NamespaceID, entry.ResourceID)
	if err == nil && registration(saved.Type, saved.Config, saved.SecretID()) != entry.digest {
		return fault.New(fault.ResourceConflict, "The saved Credential Source is not the one that this form sent, so it will not be used. Submit again to register a new one")
	}
	return err
}

func registration(kind credential.Type, config credential.Config, secretID string) string {
	return strings.Join([]string{string(kind), config.BaseURL, secretID}, " ")
}

// authOf is a credential as an Agent holds it. What is still to be made is left out.
func authOf(namespaceID string, c draft.Credential) *agent.HarnessAuth {
	auth := &agent.HarnessAuth{Method: agent.MethodAPIKey}
	switch {
	case c.Method == draft.NoKey:
		return nil
	case c.Method == draft.Operator:
		auth.Method = agent.MethodOperator
	case c.Register || c.SourceID != "" || c.Method == draft.ChatGPT:
		return agent.Through(c.SourceID)
	case c.Method != draft.APIKey:
		auth.Method = agent.MethodAccessToken
	}
	if c.SecretID != "" {
		auth.Source = new(secret.RefTo(namespaceID, c.SecretID))
		if c.Method == draft.IssuedAccount {
			auth.Source.Kind = secret.AccountKind
		}
	}
	return auth
}

// credentialOf reverses authOf.
func (s *Service) credentialOf(ctx context.Context, namespaceID string, auth *agent.HarnessAuth) (draft.Credential, error) {
	c := draft.Credential{Method: draft.APIKey, SecretID: auth.SecretID(), SourceID: auth.CredentialSourceID()}
	switch {
	case auth == nil:
		c.Method = draft.NoKey
	case auth.IsIssued():
		c.Method = draft.IssuedAccount
	case auth.Is(agent.MethodAccessToken):
		c.Method = draft.AccessToken
	case auth.Is(agent.MethodOperator):
		c.Method = draft.Operator
	case c.SourceID != "":
		source, err := s.Sources.Find(ctx, namespaceID, c.SourceID)
		if source.Type == credential.ChatGPT {
			c.Method = draft.ChatGPT
		}
		return c, err
	}
	return c, nil
}
