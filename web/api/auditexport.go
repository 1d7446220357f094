package api

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/audit/trail"
)

const csvType = "text/csv"

// AuditFilter is [AuditParams] for the whole of a trail.
type AuditFilter struct {
	Actor      string `query:"actor"`
	Action     string `query:"action"`
	TargetKind string `query:"targetKind"`
	Outcome    string `query:"outcome"`
	From       string `query:"from"`
	To         string `query:"to"`
	Search     string `query:"q"`
}

type namespaceAuditExportRequest struct {
	NamespaceParam
	AuditFilter
}

func (s *server) auditExportRoutes() {
	register(s, asCSV(route{pattern: "GET " + auditPath + "/export", id: "exportAuditEventsInInstallation", summary: "Get every audit event as CSV"}),
		func(ctx context.Context, actor access.Actor, in *AuditFilter) (*huma.StreamResponse, error) {
			return s.exportAudit(ctx, actor, access.Installation(), *in)
		})

	register(s, asCSV(route{pattern: "GET " + namespacePath + auditPath + "/export", id: "exportAuditEventsInNamespace", summary: "Get a Namespace's audit events as CSV"}),
		func(ctx context.Context, actor access.Actor, in *namespaceAuditExportRequest) (*huma.StreamResponse, error) {
			return s.exportAudit(ctx, actor, access.Namespace(in.NamespaceID), in.AuditFilter)
		})
}

func asCSV(r route) huma.Operation {
	op := r.describe()
	op.Responses = map[string]*huma.Response{strconv.Itoa(http.StatusOK): {
		Description: "The events that the list would give with the same filters",
		Content:     map[string]*huma.MediaType{csvType: {Schema: &huma.Schema{Type: huma.TypeString}}},
	}}
	return op
}

func (s *server) exportAudit(ctx context.Context, actor access.Actor, home access.Resource, f AuditFilter) (*huma.StreamResponse, error) {
	write, err := s.Trail.Export(ctx, actor, home, trail.Filter{
		Actor: f.Actor, Action: f.Action, TargetKind: f.TargetKind, Outcome: f.Outcome, From: f.From, To: f.To, Search: f.Search,
	})
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		c := humaecho.UnwrapV4(ctx)
		c.Response().Header().Set(echo.HeaderContentType, csvType+"; charset=utf-8")
		if err := write(c.Response()); err != nil {
			// The status is sent, so only a broken connection can say that the file is not whole.
			_ = http.NewResponseController(c.Response()).SetWriteDeadline(time.Unix(1, 0))
			c.Error(err)
		}
	}}, err
}
