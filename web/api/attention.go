package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/attention"
	"berth/internal/db"
	"berth/internal/webhook"
)

const webhookPath = namespacePath + "/webhook"

type attentionRequest struct {
	NamespaceParam
	PageParams
}

func (s *server) attentionRoutes() {
	list(s, route{pattern: "GET " + namespacePath + "/attention", id: "listAttention", summary: "List what needs the caller's attention"},
		func(ctx context.Context, actor access.Actor, in *attentionRequest) (db.Page[attention.Entry], error) {
			page, _, err := s.Attention.List(ctx, actor, in.NamespaceID, in.page())
			return page, err
		})

	one(s, route{pattern: "GET " + webhookPath, id: "getWebhook", summary: "Read a Namespace's webhook and its last deliveries"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) (webhook.Webhook, error) {
			return s.Webhooks.Get(ctx, actor, in.NamespaceID)
		})

	one(s, route{pattern: "PUT " + webhookPath, id: "setWebhook", summary: "Set or replace a Namespace's webhook"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[webhook.Input]) (webhook.Saved, error) {
			return s.Webhooks.Save(ctx, actor, in.NamespaceID, in.Body)
		})

	none(s, route{pattern: "DELETE " + webhookPath, id: "removeWebhook", summary: "Remove a Namespace's webhook"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) error {
			return s.Webhooks.Remove(ctx, actor, in.NamespaceID)
		})

	one(s, route{pattern: "POST " + webhookPath + "/test", id: "testWebhook", summary: "Send a test event, and return how that went"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) (webhook.Delivery, error) {
			return s.Webhooks.Test(ctx, actor, in.NamespaceID)
		})
}
