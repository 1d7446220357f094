package deployment

import (
	"context"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/gateway"
	"berth/internal/harness"
	"berth/internal/plugin"
)

// openSecrets fills in the spec under the Agent's own identity, so that it gets
// nothing that it was not granted.
func (r *rollout) openSecrets(ctx context.Context) (err error) {
	values := map[string]string{}
	r.generations = map[string]int{}
	for _, id := range r.version.SecretIDs() {
		if values[id], r.generations[id], err = r.Secrets.Open(ctx, r.agent.Principal(), r.agent.NamespaceID, id); err != nil {
			return err
		}
	}
	r.spec = harness.Spec{Values: r.version.Values, Env: map[string]string{}, Plugins: r.version.Plugins, Servers: map[string]plugin.Endpoint{}}
	for id, server := range r.version.Servers {
		if server.URL != "" {
			r.spec.Servers[id] = plugin.Endpoint{Name: server.Name, URL: server.URL, Token: values[server.SecretID]}
		}
	}
	for name, id := range r.version.SecretBindings.SecretIDs() {
		r.spec.Env[name] = values[id]
	}
	if r.spec.AgentToken, err = r.Agents.Token(ctx, r.agent.ID); err != nil {
		return err
	}
	if r.spec.Model, err = configuration.Model(r.version.Values); err != nil {
		return err
	}
	switch auth := r.version.HarnessAuth; {
	case auth.Is(agent.MethodAPIKey):
		r.spec.ModelKey = values[auth.SecretID()]
	case auth.Is(agent.MethodAccessToken):
		r.spec.AccessToken = values[auth.SecretID()]
	case auth.Is(agent.MethodOperator):
		r.spec.ModelKey = r.Driver.OperatorKey(r.spec.Model.Kind)
	}
	return nil
}

// route tells the runtime where to call its model. With a Credential Source that
// is the gateway, under a placeholder that replaces the last launch's.
func (r *rollout) route(ctx context.Context, spec harness.Spec) (_ harness.Spec, err error) {
	spec.Model = r.Providers.Resolve(spec.Model, r.placement.BerthURL)
	sourceID := r.version.HarnessAuth.CredentialSourceID()
	if sourceID == "" {
		if spec.AccessToken != "" {
			spec.Model.BaseURL = r.Agents.Sources.ChatGPT.Backend()
		}
		return spec, r.Gateway.Revoke(ctx, r.agent.ID)
	}
	spec.Model.BaseURL = gateway.BaseURL(r.placement.BerthURL, spec.Model)
	spec.ModelKey, err = r.Gateway.Issue(ctx, r.agent.ID, sourceID)
	return spec, err
}
