package agent

import (
	"context"
	"encoding/json"

	"berth/internal/access"
	"berth/internal/configuration"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/harness"
)

// The checks in this file keep anyone from reaching a Secret through an Agent.

// RequireCredentials returns nil if actor may operate each Secret and Credential
// Source that the Agent, or a version of it in use, is bound to.
func (s *Service) RequireCredentials(ctx context.Context, actor access.Actor, a Agent) error {
	if _, err := s.requireUsableAuth(ctx, actor, a.NamespaceID, a.HarnessAuth); err != nil {
		return err
	}
	needed, err := s.needs(ctx, a)
	if err != nil {
		return err
	}
	for _, each := range needed {
		if err := s.Access.Require(ctx, actor, access.Operate, each); err != nil {
			return err
		}
	}
	return nil
}

// RequireUsable returns nil if actor may give an Agent these Secrets and this
// model credential, and the credential suits the model in values.
func (s *Service) RequireUsable(ctx context.Context, actor access.Actor, namespaceID string, values json.RawMessage, bindings configuration.SecretBindings, auth *HarnessAuth) error {
	source, err := s.requireUsableAuth(ctx, actor, namespaceID, auth)
	if err == nil && source.ID != "" {
		err = fault.Move(checkServes(source, values), func(string) string { return sourceIDPath })
	}
	return fault.Join(err, fault.Under("/configuration", s.Configurations.RequireUsableSecrets(ctx, actor, namespaceID, bindings)))
}

// configurationFor returns a Configuration that actor may give to an Agent.
func (s *Service) configurationFor(ctx context.Context, actor access.Actor, namespaceID, id string) (configuration.Configuration, error) {
	const path = "/configurationId"
	if id == "" {
		return configuration.Configuration{}, fault.Invalid(path, "Enter the ID of the Agent's Configuration")
	}
	if err := s.requireTakeable(ctx, actor, access.Configuration(namespaceID, id)); err != nil {
		return configuration.Configuration{}, fault.Under(path, err)
	}
	config, err := s.Configurations.Find(ctx, namespaceID, id)
	return config, fault.Under(path, err)
}

// accept applies the checks on what a write would give an Agent.
func (s *Service) accept(ctx context.Context, actor access.Actor, config configuration.Configuration, o Options) error {
	if err := o.HarnessAuth.checkShape(); err != nil {
		return err
	}
	return fault.Join(
		s.RequireUsable(ctx, actor, config.NamespaceID, config.Values, config.SecretBindings, o.HarnessAuth),
		s.CheckTopology(ctx, config.NamespaceID, config.Values, o),
	)
}

// requireTakeable asks more of a Configuration that is in use, since one more
// Agent shares it with that Agent's Owners.
func (s *Service) requireTakeable(ctx context.Context, actor access.Actor, config access.Resource) error {
	if err := s.Access.Require(ctx, actor, access.Update, config); err != nil {
		return err
	}
	inUse, err := db.Get(ctx, s.DB, nil, db.Column[bool],
		`SELECT agent_count > 0 FROM configurations WHERE namespace_id = ? AND id = ?`, config.NamespaceID, config.ID)
	if err != nil || !inUse {
		return err
	}
	return s.Access.Require(ctx, actor, access.Administer, config)
}

// requireEditable returns nil if actor may change the Configuration of these Agents.
func (s *Service) requireEditable(ctx context.Context, actor access.Actor, users []Agent) error {
	for _, a := range users {
		// Owning one of them must not be a way into the others.
		if len(users) > 1 {
			if err := s.Access.Require(ctx, actor, access.Update, access.Agent(a.NamespaceID, a.ID)); err != nil {
				return err
			}
		}
		if err := s.RequireCredentials(ctx, actor, a); err != nil {
			return err
		}
	}
	return nil
}

// requireUsableAuth also returns the Credential Source, if that is the method.
func (s *Service) requireUsableAuth(ctx context.Context, actor access.Actor, namespaceID string, auth *HarnessAuth) (none credential.Source, _ error) {
	switch {
	case auth.Is(MethodSource) && auth.SourceID == "":
		return none, fault.Invalid(sourceIDPath, "Enter the ID of the Credential Source")
	case auth.Is(MethodSource):
		return s.Sources.RequireUsable(ctx, actor, namespaceID, sourceIDPath, auth.SourceID)
	case !auth.takesSecret():
		return none, nil
	case auth.Source == nil:
		return none, fault.Invalid(sourcePath, "Choose the Secret that holds the key")
	case auth.IsIssued():
		return none, s.Secrets.RequireUsableAccount(ctx, actor, namespaceID, sourcePath, *auth.Source)
	}
	return none, s.Secrets.RequireUsable(ctx, actor, namespaceID, sourcePath, *auth.Source)
}

func checkServes(source credential.Source, values json.RawMessage) error {
	target, err := configuration.Model(values)
	if err != nil {
		return nil //nolint:nilerr // Without a model there is nothing to suit, and a deploy asks for one.
	}
	if source.Type == credential.ChatGPT && configuration.Harness(values) != harness.Codex {
		return fault.New(fault.InvalidRequest, "A ChatGPT sign-in works only for Codex. Use an API key")
	}
	return source.Serves(target)
}
