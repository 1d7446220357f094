package console

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"berth/internal/fault"
	"berth/templates/audit"
)

func showAudit(r *request) (err error) {
	listing, place := r.listing(r.links().HomePath(audit.Path))
	view := audit.View{Listing: listing, Filter: audit.FilterOf(r.QueryParams())}
	if view.Choices, err = r.app.Trail.Choices(r.ctx, r.actor, r.home()); err != nil {
		return err
	}
	page, err := r.app.Trail.List(r.ctx, r.actor, r.home(), view.Filter, place)
	if fault.Ignore(err, fault.InvalidRequest) != nil {
		return err
	}
	view.Events, view.Next, view.Problems = page.Items, page.Next, r.problemsOf(err)
	return screen(r, audit.Page, view, view.Problems)
}

func exportAudit(r *request) error {
	write, err := r.app.Trail.Export(r.ctx, r.actor, r.home(), audit.FilterOf(r.QueryParams()))
	if err != nil {
		return err
	}
	header := r.Response().Header()
	header.Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	header.Set(echo.HeaderContentDisposition, `attachment; filename="berth-audit-`+time.Now().UTC().Format(time.DateOnly)+`.csv"`)
	if err = write(r.Response()); err != nil {
		// The status is sent, so only a broken connection can tell the browser that
		// the file is not whole. This fails only if it is broken already.
		_ = http.NewResponseController(r.Response()).SetWriteDeadline(time.Unix(1, 0))
	}
	if r.ctx.Err() != nil {
		return r.ctx.Err() // Canceling a download is no failure of Berth's.
	}
	return err
}
