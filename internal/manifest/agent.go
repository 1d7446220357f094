package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/manager/policy"
	"berth/internal/plugin"
	"berth/internal/repository"
	"berth/internal/secret"
	"berth/internal/workspace"
)

// Agent is an Agent with its Configuration. A field that is left out takes its
// default, apart from a workspace file, which is left alone.
type Agent struct {
	Header
	HarnessAuth   *Auth           `json:"harnessAuth,omitzero"`
	Configuration json.RawMessage `json:"configuration"`
	// SecretBindings holds the name of the Secret behind each variable.
	SecretBindings map[string]string `json:"secretBindings,omitempty"`
	Plugins        plugin.Selections `json:"plugins,omitempty"`
	// Servers are the plugins that are MCP servers, by name.
	Servers            plugin.Selections  `json:"mcpServers,omitempty"`
	RepositoryAccess   *repository.Access `json:"repositoryAccess,omitzero"`
	ManagerPermissions policy.Rules       `json:"managerPermissions,omitzero"`
	NativeAdmin        bool               `json:"nativeAdmin,omitzero"`
	MonthlyTokens      *int64             `json:"monthlyTokens,omitzero"`
	WorkspaceFiles     workspace.Files    `json:"workspaceFiles,omitempty"`
}

// Auth is [agent.HarnessAuth] with names.
type Auth struct {
	Method  agent.Method `json:"method"`
	Source  string       `json:"credentialSource,omitempty"`
	Secret  string       `json:"secret,omitempty"`
	Account string       `json:"issuedAccount,omitempty"`
}

func (d *Agent) read(ctx context.Context, in *scope, id string) error {
	a, err := in.Agents.Get(ctx, in.actor, in.namespaceID, id)
	if err != nil {
		return err
	}
	config, err := in.Agents.Configurations.Find(ctx, in.namespaceID, a.ConfigurationID)
	if err != nil {
		return err
	}
	d.Name, d.Configuration, d.NativeAdmin, d.WorkspaceFiles = a.Name, config.Values, a.NativeAdmin, in.files[id]
	if !reflect.DeepEqual(a.RepositoryAccess.Complete(), d.RepositoryAccess.Complete()) {
		d.RepositoryAccess = &a.RepositoryAccess
	}
	if !maps.Equal(a.ManagerPermissions, policy.Default()) {
		d.ManagerPermissions = policy.Rules{}
		maps.Copy(d.ManagerPermissions, a.ManagerPermissions)
	}
	if d.MonthlyTokens, err = in.budgetOf(ctx, id); err != nil {
		return err
	}
	return d.readNames(ctx, in, a, config.SecretBindings)
}

// readNames fills in the fields that hold a name where the Agent has an ID.
func (d *Agent) readNames(ctx context.Context, in *scope, a agent.Agent, bindings configuration.SecretBindings) (failure error) {
	name := func(kind access.Kind, id string) string {
		name, err := in.nameOf(ctx, kind, id)
		failure = cmp.Or(failure, err)
		return name
	}
	if auth := a.HarnessAuth; auth != nil {
		d.HarnessAuth = &Auth{Method: auth.Method, Source: name(access.KindSource, auth.CredentialSourceID()), Secret: name(access.KindSecret, auth.SecretID())}
		if auth.IsIssued() {
			d.HarnessAuth.Account, d.HarnessAuth.Secret = d.HarnessAuth.Secret, ""
		}
	}
	d.SecretBindings, d.Plugins, d.Servers = map[string]string{}, plugin.Selections{}, plugin.Selections{}
	for variable, id := range bindings.SecretIDs() {
		d.SecretBindings[variable] = name(access.KindSecret, id)
	}
	for id, selection := range a.Plugins {
		if plugin.OriginOf(id) == plugin.Server {
			d.Servers[name(access.KindServer, id)] = selection
		} else {
			d.Plugins[id] = selection
		}
	}
	return failure
}

func (s *scope) budgetOf(ctx context.Context, agentID string) (monthlyTokens *int64, _ error) {
	report, err := s.Usage.Report(ctx, s.actor, s.resource(access.KindAgent, agentID))
	if report.Budget != nil {
		monthlyTokens = &report.Budget.MonthlyTokens
	}
	return monthlyTokens, err
}

// resolution is an Agent's document with IDs in the place of names.
type resolution struct {
	config  configuration.Input
	options agent.Options
	// moves is for [moved].
	moves []string
}

func (d *Agent) resolve(ctx context.Context, in *scope) (r resolution, _ error) {
	var problems []error
	id := func(kind access.Kind, name string, path ...string) string {
		id, err := in.idOf(ctx, kind, fault.Pointer(path...), name)
		problems = append(problems, err)
		return id
	}
	r.moves = []string{
		"/values", "/configuration", "/configuration/secretBindings", "/secretBindings", "/configuration/values", "/configuration",
		"/initialWorkspaceFiles", "/workspaceFiles",
	}
	r.options = agent.Options{
		Plugins: plugin.Selections{}, RepositoryAccess: new(d.RepositoryAccess.Complete()), NativeAdmin: d.NativeAdmin,
		ManagerPermissions: d.ManagerPermissions, InitialFiles: d.WorkspaceFiles,
	}
	if d.ManagerPermissions == nil {
		r.options.ManagerPermissions = policy.Default()
	}
	if auth := d.HarnessAuth; auth != nil {
		problems = append(problems, auth.check())
		r.options.HarnessAuth = &agent.HarnessAuth{Method: auth.Method, SourceID: id(access.KindSource, auth.Source, "harnessAuth", "credentialSource")}
		if auth.Secret != "" {
			r.options.HarnessAuth.Source = new(secret.RefTo(in.namespaceID, id(access.KindSecret, auth.Secret, "harnessAuth", "secret")))
		} else if auth.Account != "" {
			r.options.HarnessAuth.Source = &secret.Ref{Kind: secret.AccountKind, NamespaceID: in.namespaceID, ID: id(access.KindSecret, auth.Account, "harnessAuth", "issuedAccount")}
		}
	}
	secretIDs := map[string]string{}
	for _, variable := range slices.Sorted(maps.Keys(d.SecretBindings)) {
		secretIDs[variable] = id(access.KindSecret, d.SecretBindings[variable], "secretBindings", variable)
	}
	r.config = configuration.Input{Kind: configuration.KindAgent, Values: d.Configuration, SecretBindings: configuration.BindSecrets(in.namespaceID, secretIDs)}

	maps.Copy(r.options.Plugins, d.Plugins)
	for _, serverID := range d.Plugins.IDs(plugin.Server) {
		problems = append(problems, fault.Invalid(fault.Pointer("plugins", serverID), "This is the ID of an MCP server. Put its name under “mcpServers”"))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Servers)) {
		serverID := id(access.KindServer, name, "mcpServers", name)
		if _, twice := r.options.Plugins[serverID]; twice && serverID != "" {
			problems = append(problems, fault.Invalid(fault.Pointer("mcpServers", name), "“%s” is named twice. Keep only one", name))
		}
		r.options.Plugins[serverID] = d.Servers[name]
		r.moves = append(r.moves, fault.Pointer("plugins", serverID), fault.Pointer("mcpServers", name))
	}
	return r, fault.Join(problems...)
}

// check words for a file what the Agent's own rules would say of IDs.
func (a *Auth) check() error {
	given := 0
	for _, name := range []string{a.Source, a.Secret, a.Account} {
		if name != "" {
			given++
		}
	}
	takes, known := map[agent.Method]struct {
		fields string
		isMet  bool
	}{
		agent.MethodSource:      {"“credentialSource”", given == 1 && a.Source != ""},
		agent.MethodAPIKey:      {"“secret”", given == 1 && a.Secret != ""},
		agent.MethodAccessToken: {"“secret” or “issuedAccount”", given == 1 && a.Source == ""},
		agent.MethodOperator:    {"nothing", given == 0},
	}[a.Method]
	if known && !takes.isMet {
		return fault.Invalid("/harnessAuth", "With the method “%s”, give %s besides", a.Method, takes.fields)
	}
	return nil
}

func (d *Agent) write(ctx context.Context, in *scope, id string) error {
	if d.Configuration == nil {
		return fault.Invalid("", "Add “configuration”, with the Agent's OpenClaw settings")
	}
	r, err := d.resolve(ctx, in)
	switch {
	case err != nil:
		return err
	case id == "":
		id, err = d.create(ctx, in, r)
	default:
		err = d.update(ctx, in, id, r)
	}
	if err == nil {
		err = d.writeBudget(ctx, in, id)
	}
	return moved(err, r.moves...)
}

func (d *Agent) create(ctx context.Context, in *scope, r resolution) (id string, _ error) {
	config, err := in.Agents.Configurations.Create(ctx, in.actor, in.namespaceID, r.config)
	if err != nil {
		return "", err
	}
	created, err := in.Agents.Create(ctx, in.actor, in.namespaceID, agent.Input{Name: d.Name, ConfigurationID: config.ID, Options: r.options})
	if err != nil {
		return "", err
	}
	in.files[created.ID], err = plainFiles(d.WorkspaceFiles)
	return created.ID, err
}

func (d *Agent) update(ctx context.Context, in *scope, id string, r resolution) error {
	a, err := in.Agents.GetFor(ctx, in.actor, access.Update, in.namespaceID, id)
	if err != nil {
		return err
	}
	configurationID, err := in.configure(ctx, a, r.config)
	if err != nil {
		return err
	}
	_, err = in.Agents.Update(ctx, in.actor, in.namespaceID, id, agent.Patch{
		Name: &d.Name, ConfigurationID: &configurationID, HarnessAuth: &r.options.HarnessAuth, NativeAdmin: &d.NativeAdmin,
		Plugins: r.options.Plugins, RepositoryAccess: r.options.RepositoryAccess, ManagerPermissions: r.options.ManagerPermissions,
	})
	if err != nil {
		return err
	}
	return fault.Under("/workspaceFiles", in.writeFiles(ctx, a, d.WorkspaceFiles))
}

// configure returns the ID of a Configuration that holds what is wanted. One that
// other Agents share is left to them, since the file does not speak of those.
func (s *scope) configure(ctx context.Context, a agent.Agent, wanted configuration.Input) (string, error) {
	now, err := s.Agents.Configurations.Find(ctx, s.namespaceID, a.ConfigurationID)
	if err != nil {
		return "", err
	}
	if same, err := alike([]any{now.Values, now.SecretBindings}, []any{wanted.Values, wanted.SecretBindings}); err != nil || same {
		return now.ID, err
	}
	isShared, err := db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT agent_count > 1 FROM configurations WHERE id = ?`, now.ID)
	switch {
	case err != nil:
	case isShared:
		now, err = s.Agents.Configurations.Create(ctx, s.actor, s.namespaceID, wanted)
	default:
		now, err = s.Agents.UpdateConfiguration(ctx, s.actor, s.namespaceID, now.ID,
			configuration.Patch{ExpectedGeneration: now.Generation, Values: wanted.Values, SecretBindings: wanted.SecretBindings})
	}
	return now.ID, err
}

// alike reports whether a file would say the same of both.
func alike(a, b any) (bool, error) {
	first, firstErr := YAML.render(a)
	second, secondErr := YAML.render(b)
	return first == second, cmp.Or(firstErr, secondErr)
}

func (d *Agent) writeBudget(ctx context.Context, in *scope, id string) error {
	now, err := in.budgetOf(ctx, id)
	switch target := in.resource(access.KindAgent, id); {
	case err != nil || reflect.DeepEqual(now, d.MonthlyTokens):
	case d.MonthlyTokens == nil:
		err = in.Usage.RemoveBudget(ctx, in.actor, target)
	default:
		_, err = in.Usage.SetBudget(ctx, in.actor, target, *d.MonthlyTokens)
	}
	return err
}
