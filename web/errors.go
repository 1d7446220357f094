package web

import (
	"context"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"berth/internal/fault"
	"berth/web/wire"
)

// handleError is where every error that a handler returns ends: it is logged
// once if it is Berth's own, and shown as a page or as JSON.
func (s *Server) handleError(err error, c echo.Context) {
	ctx := c.Request().Context()
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return // The client left.
	}
	failure := wire.Report(ctx, s.app.Log, c.Path(), reword(err))
	switch {
	case c.Response().Committed:
		return
	case s.console.Serves(c.Request()):
		err = s.console.ShowFailure(c, failure.Fault)
	default:
		err = c.JSON(wire.Status(failure.Fault.Code), failure)
	}
	if err != nil {
		s.app.Log.DebugContext(ctx, "failure not delivered", "error", err)
	}
}

// reword turns the refusals of the router and of the body's reader into faults.
func reword(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return wire.TooLarge()
	}
	refusal, ok := errors.AsType[*echo.HTTPError](err)
	switch {
	case !ok:
		return err
	case refusal.Code == http.StatusNotFound || refusal.Code == http.StatusMethodNotAllowed:
		return fault.New(fault.NotFound, "There is nothing at this address")
	case refusal.Code == http.StatusUnsupportedMediaType:
		return fault.New(fault.UnsupportedMediaType, "Send this request as a form")
	default:
		return wire.Unreadable()
	}
}
