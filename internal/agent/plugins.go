package agent

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"berth/internal/access"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/plugin"
)

// checkPlugins refuses whatever the Agent's runtime would not enforce, or could not load.
func (s *Service) checkPlugins(values json.RawMessage, o Options) error {
	if len(o.Plugins) == 0 {
		return nil
	}
	policies := s.PluginPolicies.For(configuration.Harness(values), o.NativeAdmin || configuration.NeedsGateway(values))
	if err := plugin.Check(o.Plugins, policies); err != nil {
		return err
	}
	var problems []error
	if slices.ContainsFunc(slices.Collect(maps.Values(o.Plugins)), func(p plugin.Selection) bool { return p.Enabled }) {
		problems = append(problems, fault.Under("/configuration", configuration.CheckCodexKeepsPlugins(values)))
	}
	for _, id := range o.Plugins.IDs(plugin.Hosted) {
		if o.Plugins[id].Enabled && !o.HarnessAuth.Is(MethodAccessToken) {
			problems = append(problems, fault.Invalid(pluginPath(id),
				"The plugin “%s” works only with a service account token or an issued account. Use one of those, or remove the plugin", id))
		}
	}
	return fault.Join(append(problems, s.CheckBundled(o.Plugins))...)
}

// CheckBundled refuses a plugin that OpenClaw does not ship. While that is not
// installed it passes, and the deploy asks again.
func (s *Service) CheckBundled(selected plugin.Selections) error {
	ids := selected.IDs(plugin.Bundled)
	if len(ids) == 0 || !s.Configurations.Harness.Installed() {
		return nil
	}
	shipped, err := s.Configurations.Harness.Plugins()
	problems := []error{err}
	for _, id := range ids {
		if !slices.ContainsFunc(shipped, func(e plugin.Entry) bool { return e.ID == id }) {
			problems = append(problems, fault.Invalid(pluginPath(id), "OpenClaw has no plugin “%s”. Choose one from the catalogue, or remove it", id))
		}
	}
	return fault.Join(problems...)
}

// requireUsableServers returns nil if actor may see each newly selected MCP
// server, and operate the Secret of each enabled one.
func (s *Service) requireUsableServers(ctx context.Context, actor access.Actor, namespaceID string, selected, before plugin.Selections) error {
	for _, id := range selected.IDs(plugin.Server) {
		if _, had := before[id]; !had {
			if err := s.Access.Require(ctx, actor, access.Read, access.Server(namespaceID, id)); err != nil {
				return fault.Under(pluginPath(id), err)
			}
		}
		server, err := s.Servers.Find(ctx, namespaceID, id)
		if err == nil && server.SecretID != "" && selected[id].Enabled {
			err = s.Access.Require(ctx, actor, access.Operate, access.Secret(namespaceID, server.SecretID))
			if fault.Is(err, fault.Forbidden) {
				err = fault.New(fault.Forbidden, "The MCP server “%s” needs a Secret that you may not use. Ask for access to that Secret, or turn the plugin off", server.Name).Because(err)
			}
		}
		if err != nil {
			return fault.Under(pluginPath(id), err)
		}
	}
	return nil
}

func (s *Service) storePlugins(ctx context.Context, agentID string, selected plugin.Selections) error {
	if selected == nil {
		return nil
	}
	if err := s.DB.Exec(ctx, `UPDATE agents SET plugins = ? WHERE id = ?`, db.JSON(selected), agentID); err != nil {
		return err
	}
	if err := s.DB.Exec(ctx, `DELETE FROM agent_servers WHERE agent_id = ?`, agentID); err != nil {
		return err
	}
	for _, id := range selected.IDs(plugin.Server) {
		if err := s.DB.Exec(ctx, `INSERT INTO agent_servers (agent_id, server_id, enabled) VALUES (?, ?, ?)`, agentID, id, selected[id].Enabled); err != nil {
			return err
		}
	}
	return nil
}

func pluginPath(id string) string { return fault.Pointer("plugins", id) }
