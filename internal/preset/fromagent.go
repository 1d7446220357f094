package preset

import (
	"context"
	"encoding/json"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/jsondoc"
)

// FromAgent saves an Agent's settings as a Preset that asks for a name and for
// the model credential. Actor must be able to read the Agent. Its workspace
// files are left out, since reading those takes more.
func (s *Service) FromAgent(ctx context.Context, actor access.Actor, namespaceID, agentID, name string) (Preset, error) {
	return s.create(ctx, actor, namespaceID, func(ctx context.Context) (Input, error) {
		a, err := s.Agents.Get(ctx, actor, namespaceID, agentID)
		if err != nil {
			return Input{}, err
		}
		if err := a.RequireActive(); err != nil {
			return Input{}, err
		}
		config, err := s.Configurations.Find(ctx, namespaceID, a.ConfigurationID)
		if err != nil {
			return Input{}, err
		}
		template, err := templateOf(a, config)
		return Input{Name: name, Description: "Saved from the Agent “" + a.Name + "”.", Template: template}, err
	})
}

func templateOf(a agent.Agent, config configuration.Configuration) (json.RawMessage, error) {
	settings := agentPart{ExecutionMode: a.ExecutionMode, NativeAdmin: a.NativeAdmin, Plugins: a.Plugins}
	if len(a.RepositoryAccess.Repositories) > 0 {
		settings.RepositoryAccess, settings.ManagerPermissions = &a.RepositoryAccess, a.ManagerPermissions
	}
	if a.HarnessAuth != nil {
		settings.HarnessAuth = &agent.HarnessAuth{Method: a.HarnessAuth.Method}
	}
	doc, err := withoutTokens(map[string]any{
		agentPath[0]:         settings,
		configurationPath[0]: configurationPart{Values: config.Values, SecretBindings: config.SecretBindings},
	})
	if err != nil {
		return nil, err
	}

	edit := doc.Edit()
	variables := Variables{{Name: "name", Type: String, Description: "What to call the Agent."}}
	edit.InsertBefore(agentPath.To(edit.At(agentPath).Children()[0].Key()), "name", tokenFor("name"))
	if a.HarnessAuth != nil && !a.HarnessAuth.Is(agent.MethodOperator) {
		variables = append(variables, Variable{Name: "key", Type: Password, Description: "The model credential."})
		edit.Set(sourcePath, tokenFor("key"))
	}
	edit.Set(variablesPath, variables)
	if doc, err = edit.Done(); err != nil {
		return nil, err
	}
	return doc.JSON(), nil
}

// withoutTokens returns a template that renders as value, whatever text that holds.
func withoutTokens(value any) (*jsondoc.Doc, error) {
	text, err := encode(value)
	if err != nil {
		return nil, err
	}
	doc, err := jsondoc.Parse(string(text))
	if err != nil {
		return nil, err
	}
	escaping := rewriter{
		key:   func(_ jsondoc.Path, text string) string { return escape(text) },
		value: func(_ jsondoc.Path, text string) json.RawMessage { return quote(escape(text)) },
	}
	return jsondoc.Parse(string(escaping.appendValue(nil, nil, doc.Root())))
}
