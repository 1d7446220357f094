package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/idempotency"
	"berth/internal/outbound"
	"berth/web/wire"
)

// route describes one endpoint.
type route struct {
	// pattern is a method, a space and a path.
	pattern string
	// id is what generated clients call it.
	id      string
	summary string
	// status is that of a success, if not 200 with data or 204 without.
	status int
	// params are those that the input's tags do not describe.
	params []*huma.Param
}

// operation translates a request's input into one call to the App.
type operation[In, Out any] func(context.Context, access.Actor, *In) (Out, error)

// envelope is the body of every success.
type envelope[Data any] struct {
	Data Data      `json:"data"`
	Meta wire.Meta `json:"meta"`
}

// reply is huma's form of a response with an envelope.
type reply[Data any] struct{ Body envelope[Data] }

func enclose[Data any](ctx context.Context, data Data) envelope[Data] {
	return envelope[Data]{Data: data, Meta: wire.MetaOf(ctx)}
}

// one serves a route that answers with one value.
func one[In, Data any](s *server, r route, op operation[In, Data]) {
	register(s, r.describe(), func(ctx context.Context, actor access.Actor, in *In) (*reply[Data], error) {
		data, err := op(ctx, actor, in)
		return &reply[Data]{enclose(ctx, data)}, err
	})
}

// list serves a route that answers with one page.
func list[In, Item any](s *server, r route, op operation[In, db.Page[Item]]) {
	register(s, r.describe(), func(ctx context.Context, actor access.Actor, in *In) (*reply[[]Item], error) {
		page, err := op(ctx, actor, in)
		body := enclose(ctx, page.Items)
		body.Meta.NextCursor = page.Next
		return &reply[[]Item]{body}, err
	})
}

// none serves a route that answers with no content.
func none[In any](s *server, r route, op func(context.Context, access.Actor, *In) error) {
	register(s, r.describe(), func(ctx context.Context, actor access.Actor, in *In) (*struct{}, error) {
		return nil, op(ctx, actor, in)
	})
}

// create serves a route that makes something, once for each Idempotency-Key.
func create[In interface{ idempotencyKey() string }, Data any](s *server, r route, op operation[In, Data]) {
	r.status = cmp.Or(r.status, http.StatusCreated)
	one(s, r, func(ctx context.Context, actor access.Actor, in *In) (Data, error) {
		if typed, ok := any(in).(interface{ typedAddress() string }); ok && (*in).idempotencyKey() != "" {
			// With a key, all of op runs in one transaction.
			ctx = outbound.LookUp(ctx, typed.typedAddress())
		}
		return idempotency.Once(ctx, s.Idempotency, actor, (*in).idempotencyKey(), []any{r.id, in}, func(ctx context.Context) (Data, error) {
			return op(ctx, actor, in)
		})
	})
}

func register[In, Out any](s *server, description huma.Operation, op operation[In, *Out]) {
	huma.Register(s.huma, description, func(ctx context.Context, in *In) (*Out, error) {
		out, err := op(ctx, actorOf(ctx), in)
		if err != nil {
			return nil, failure(wire.Report(ctx, s.Log, description.Path, err))
		}
		return out, nil
	})
}

func (r route) describe() huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	return huma.Operation{
		Method: method, Path: path, OperationID: r.id, Summary: r.summary, DefaultStatus: r.status, Parameters: slices.Clone(r.params),
		// By the time huma reads a body, checkBody has it in memory and has passed it.
		SkipValidateBody: true, MaxBodyBytes: -1, BodyReadTimeout: -1,
	}
}
