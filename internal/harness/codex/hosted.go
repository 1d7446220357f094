package codex

import (
	"context"
	"slices"

	"berth/internal/chatgpt"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/plugin"
)

// hostedSettings turns on the apps of the selected hosted plugins, and no other
// that the account has connected. Only the catalogue knows which apps those are.
func hostedSettings(spec harness.Spec) (object, error) {
	ids := slices.DeleteFunc(spec.Plugins.IDs(plugin.Hosted), func(id string) bool { return !spec.Plugins[id].Enabled })
	if len(ids) == 0 {
		return object{}, nil
	}
	client := chatgpt.Client{AuthURL: authURL(spec.Model.BaseURL), BackendURL: spec.Model.BaseURL}
	// The client bounds its own wait.
	found, err := client.Resolve(context.Background(), spec.AccessToken, ids)
	if err != nil {
		return nil, err
	}
	plugins, owners := object{}, map[string]string{}
	for _, hosted := range found {
		apps := object{}
		for _, app := range hosted.AppIDs {
			if other, taken := owners[app]; taken && other != hosted.ID {
				return nil, fault.Invalid("", "The plugins %s and %s have the same tools, which can have only one policy. Turn one of them off", other, hosted.ID)
			}
			owners[app], apps[app] = hosted.ID, appSettings(spec.Plugins[hosted.ID], hosted.Tools)
		}
		plugins[hosted.ID] = object{"enabled": true, "apps": apps}
	}
	return object{"features.apps": true, "apps._default.enabled": false, "plugins": plugins}, nil
}

// appSettings spells out every tool. Once any has a policy of its own, a tool that
// the catalogue did not name is off, since it could be that one by another name.
func appSettings(selection plugin.Selection, listed []plugin.Tool) object {
	tools := object{}
	for _, tool := range listed {
		policy := selection.For(tool.ID)
		tools[tool.ID] = object{"enabled": !policy.IsOff(), "approval_mode": approvalModes[policy.Approval]}
	}
	return object{
		"enabled":                     true,
		"approvals_reviewer":          reviewers[selection.ToolDefaults.Reviewer],
		"default_tools_enabled":       !selection.ToolDefaults.IsOff() && len(selection.Tools) == 0,
		"default_tools_approval_mode": approvalModes[selection.ToolDefaults.Approval],
		"tools":                       tools,
	}
}
