package preset

import (
	"encoding/json"

	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/manager/policy"
	"berth/internal/naming"
	"berth/internal/plugin"
	"berth/internal/repository"
	"berth/internal/workspace"
)

var (
	agentPath         = jsondoc.Path{"agent"}
	authPath          = agentPath.To("harnessAuth")
	sourcePath        = authPath.To("source")
	configurationPath = jsondoc.Path{"configuration"}
)

// Rendered is a template with its variables filled in.
type Rendered struct {
	Name string
	// Values is nil if the template has no Configuration.
	Values         json.RawMessage
	SecretBindings configuration.SecretBindings
	Options        agent.Options
	// PasswordVariable is set if the model credential is still to be given.
	// Options.HarnessAuth then has only its method.
	PasswordVariable string
}

type agentPart struct {
	Name          string             `json:"name,omitempty"`
	HarnessAuth   *agent.HarnessAuth `json:"harnessAuth,omitempty"`
	ExecutionMode compute.Mode       `json:"executionMode,omitempty"`
	NativeAdmin   bool               `json:"nativeAdmin,omitzero"`
	Plugins       plugin.Selections  `json:"plugins,omitempty"`
	InitialFiles  workspace.Files    `json:"initialWorkspaceFiles,omitempty"`

	RepositoryAccess   *repository.Access `json:"repositoryAccess,omitempty"`
	ManagerPermissions policy.Rules       `json:"managerPermissions,omitzero"`
}

type configurationPart struct {
	Kind           string                       `json:"kind,omitempty"`
	Values         json.RawMessage              `json:"values"`
	SecretBindings configuration.SecretBindings `json:"secretBindings,omitempty"`
}

// Render fills the template in. Inputs are the texts typed for its variables,
// apart from a password. One that is left out takes its default, while an empty
// one is an empty string. A problem with an input is at /variables/<name>, and
// one with what the inputs made of the template is at its place there.
func (t Template) Render(inputs map[string]string) (Rendered, error) {
	f := filler{variables: t.Variables, values: map[string]json.RawMessage{}}
	var problems []error
	for _, v := range t.Variables {
		if v.Type != Password {
			value, err := v.value(inputs)
			f.values[v.Name], problems = value, append(problems, err)
		}
	}
	if err := fault.Join(problems...); err != nil {
		return Rendered{}, err
	}
	agentText, configurationText := f.fill(agentPath[0], t.Agent), f.fill(configurationPath[0], t.Configuration)
	if err := fault.Join(f.problems...); err != nil {
		return Rendered{}, err
	}
	a, agentErr := readAgent(agentText, f.password != "")
	c, configurationErr := readConfiguration(configurationText)
	if err := fault.Join(agentErr, configurationErr); err != nil {
		return Rendered{}, err
	}
	return Rendered{
		Name: a.Name, Values: c.Values, SecretBindings: c.SecretBindings, PasswordVariable: f.password,
		Options: agent.Options{
			HarnessAuth: a.HarnessAuth, ExecutionMode: a.ExecutionMode, NativeAdmin: a.NativeAdmin, Plugins: a.Plugins, InitialFiles: a.InitialFiles,
			RepositoryAccess: a.RepositoryAccess, ManagerPermissions: a.ManagerPermissions,
		},
	}, nil
}

func readAgent(text json.RawMessage, hasPassword bool) (a agentPart, _ error) {
	if doc, err := jsondoc.Parse(string(text)); err == nil && doc.Root().At(sourcePath[1:]...).Kind() == jsondoc.String {
		return a, refuseAt(sourcePath, "%s must not hold a key. Use a password variable, or a reference to a Secret", sourcePath)
	}
	if err := decode(agentPath, text, &a); err != nil {
		return a, err
	}
	var modeErr error
	if path := agentPath.To("executionMode"); a.ExecutionMode != "" && a.ExecutionMode != compute.Embedded && a.ExecutionMode != compute.Dedicated {
		modeErr = refuseAt(path, "Set %s to %q or %q, or remove it", path, compute.Embedded, compute.Dedicated)
	}
	return a, fault.Join(checkAuth(a.HarnessAuth, hasPassword), modeErr, checkRepositories(a.RepositoryAccess.Complete()),
		fault.Under(agentPath.Pointer(), a.ManagerPermissions.Check()))
}

// checkRepositories takes each name for a repository that permits everything. What
// is registered may change before the Preset is used, so the form checks that.
func checkRepositories(asked repository.Access) error {
	var imagined []repository.Option
	for i, choice := range asked.Repositories {
		if err := naming.Check("Repository name", choice.Ref); err != nil {
			return fault.Move(err, func(string) string { return agentPath.Pointer() + repository.ChoicePath(i) + "/repositoryRef" })
		}
		imagined = append(imagined, repository.Option{Ref: choice.Ref, AllowedProfiles: repository.Profiles()})
	}
	return fault.Under(agentPath.Pointer(), asked.Check(imagined))
}

func checkAuth(auth *agent.HarnessAuth, hasPassword bool) error {
	if auth == nil {
		return nil
	}
	takesSecret := auth.Is(agent.MethodAPIKey) || auth.Is(agent.MethodAccessToken)
	switch method, sourceID := authPath.To("method"), authPath.To("sourceId"); {
	case !takesSecret && !auth.Is(agent.MethodSource) && !auth.Is(agent.MethodOperator):
		return refuseAt(method, "Set %s to %q, %q, %q or %q", method, agent.MethodSource, agent.MethodAPIKey, agent.MethodAccessToken, agent.MethodOperator)
	case auth.Source != nil && !takesSecret, hasPassword && auth.Is(agent.MethodOperator):
		return refuseAt(sourcePath, "Remove %s, or change the method to %q", sourcePath, agent.MethodAPIKey)
	case auth.SourceID != "" && (hasPassword || !auth.Is(agent.MethodSource)):
		return refuseAt(sourceID, "Remove %s. It goes only with the method %q and no source", sourceID, agent.MethodSource)
	}
	return nil
}

func readConfiguration(text json.RawMessage) (c configurationPart, _ error) {
	if err := decode(configurationPath, text, &c); err != nil {
		return c, err
	}
	switch kind, values := configurationPath.To("kind"), configurationPath.To("values"); {
	case c.Kind != "" && c.Kind != configuration.KindAgent:
		return c, refuseAt(kind, "Set %s to %q, or remove it", kind, configuration.KindAgent)
	case c.Values != nil && c.Values[0] != '{':
		return c, jsondoc.Mismatch(values, jsondoc.Object)
	}
	return c, nil
}
