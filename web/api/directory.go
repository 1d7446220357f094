package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/slack"
)

func (s *server) directoryRoutes() {
	one(s, route{pattern: "POST " + namespacePath + "/channel-directory/lookup", id: "lookUpChannelDirectory", summary: "Search a Slack workspace's people or channels"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[slack.Query]) (slack.Result, error) {
			return s.Slack.Lookup(ctx, actor, in.NamespaceID, in.Body)
		})
}
