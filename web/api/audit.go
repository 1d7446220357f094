package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/audit/trail"
	"berth/internal/db"
)

const auditPath = "/audit-events"

// AuditParams choose a page of a trail.
type AuditParams struct {
	PageParams
	Actor      string `query:"actor" doc:"Part of the actor's name, or its whole ID."`
	Action     string `query:"action" doc:"Such as create, deploy or sign-in."`
	TargetKind string `query:"targetKind" doc:"Such as agent, secret or person."`
	Outcome    string `query:"outcome" doc:"Either succeeded or refused."`
	From       string `query:"from" doc:"The first day in UTC, such as 2026-03-27, or an RFC 3339 time."`
	To         string `query:"to" doc:"The last day in UTC, or an RFC 3339 time."`
	Search     string `query:"q" doc:"Part of a name or of the detail, or any whole ID."`
}

func (p AuditParams) filter() trail.Filter {
	return trail.Filter{Actor: p.Actor, Action: p.Action, TargetKind: p.TargetKind, Outcome: p.Outcome, From: p.From, To: p.To, Search: p.Search}
}

type namespaceAuditRequest struct {
	NamespaceParam
	AuditParams
}

func (s *server) auditRoutes() {
	list(s, route{pattern: "GET " + auditPath, id: "listAuditEventsInInstallation", summary: "List every audit event"},
		func(ctx context.Context, actor access.Actor, in *AuditParams) (db.Page[trail.Event], error) {
			return s.Trail.List(ctx, actor, access.Installation(), in.filter(), in.page())
		})

	list(s, route{pattern: "GET " + namespacePath + auditPath, id: "listAuditEventsInNamespace", summary: "List a Namespace's audit events"},
		func(ctx context.Context, actor access.Actor, in *namespaceAuditRequest) (db.Page[trail.Event], error) {
			return s.Trail.List(ctx, actor, access.Namespace(in.NamespaceID), in.filter(), in.page())
		})
}
