package api

import (
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"berth/internal/access"
)

const iamPath = "/iam"

// home is the Installation or a Namespace, which have the same routes for access.
type home struct {
	path, name string
	params     []*huma.Param
}

func (s *server) iamRoutes() {
	namespaceID := &huma.Param{Name: "namespaceId", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}
	for _, h := range []home{{iamPath, "Installation", nil}, {namespacePath + iamPath, "Namespace", []*huma.Param{namespaceID}}} {
		s.roleRoutes(h)
		s.bindingRoutes(h)
		s.servicePrincipalRoutes(h)
	}
	s.peopleRoutes()
	s.groupRoutes()
	s.holdingRoutes()
}

// route places a route beneath the home, whose name ends its ID.
func (h home) route(pattern, id, summary string) route {
	return route{pattern: strings.Replace(pattern, " ", " "+h.path, 1), id: id + "In" + h.name, summary: summary, params: h.params}
}

// HomeParam is the input of a route that each [home] has. A path tag would make
// the Installation's routes ask for a Namespace.
type HomeParam struct{ Home access.Resource }

// Resolve implements [huma.Resolver].
func (p *HomeParam) Resolve(ctx huma.Context) []error {
	p.Home = access.Installation()
	if strings.HasPrefix(ctx.Operation().Path, namespacePath) {
		p.Home = access.Namespace(ctx.Param("namespaceId"))
	}
	return nil
}

// homeListRequest asks for a page of what a home has.
type homeListRequest struct {
	HomeParam
	PageParams
}

// homeCreateRequest makes something in a home.
type homeCreateRequest[Input any] struct {
	HomeParam
	IdempotencyParam
	Body Input
}
