package console

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"berth/internal/fault"
	"berth/templates/ui"
	"berth/web/wire"
)

// render sends nothing unless the whole component renders.
func (r *request) render(status int, component templ.Component) error {
	buffer := templ.GetBuffer()
	defer templ.ReleaseBuffer(buffer)
	if err := r.renderTo(buffer, component); err != nil {
		return err
	}
	r.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(buffer.Len()))
	return r.HTMLBlob(status, buffer.Bytes())
}

func (r *request) renderTo(buffer *bytes.Buffer, component templ.Component) error {
	return component.Render(ui.WithLinks(r.ctx, r.links()), buffer)
}

// screen renders a signed-in page, as a refusal if it has problems.
func screen[View any](r *request, page func(ui.Frame, View) templ.Component, view View, problems ui.Problems) error {
	frame, err := r.frame()
	if err != nil {
		return err
	}
	return r.render(statusWith(problems), page(frame, view))
}

func statusWith(problems ui.Problems) int {
	if len(problems) > 0 {
		return http.StatusUnprocessableEntity
	}
	return http.StatusOK
}

// redirect sends the browser to a new page, which htmx must be told to do.
func (r *request) redirect(to string) error {
	if r.isHTMX() {
		r.Response().Header().Set("HX-Redirect", to)
		return r.NoContent(http.StatusNoContent)
	}
	return r.Redirect(http.StatusSeeOther, to)
}

// done confirms a change on the page that follows it.
func (r *request) done(message, to string) error {
	if err := r.session.Flash(r.Response(), message); err != nil {
		return err
	}
	return r.redirect(to)
}

// problemsOf lists a refusal at the inputs that have its fields' names. Berth's
// own failure is listed too, and logged, so that the form keeps what was typed.
func (r *request) problemsOf(err error) ui.Problems {
	if fault.Is(err, fault.Internal) {
		r.app.Log.ErrorContext(r.ctx, "request failed", "route", r.Path(), "error", err)
	}
	return ui.ProblemsOf(err)
}

var failureTitles = map[fault.Code]string{
	fault.NotFound:              "Not found",
	fault.Forbidden:             "You do not have access",
	fault.Internal:              "This page could not be loaded",
	fault.DependencyUnavailable: "This page could not be loaded",
}

// ShowFailure shows a failure that a handler could not place on its own screen.
func (con *Console) ShowFailure(c echo.Context, failure *fault.Error) error {
	r, status := con.newRequest(c), wire.Status(failure.Code)
	toast := ui.FailureToast(failure.Message)
	if failure.Code == fault.Unauthenticated {
		if holdsText := r.isHTMX() && len(r.Request().PostForm) > 0; !holdsText {
			return r.redirect(r.signInLink())
		}
		toast = ui.SignedOutToast("so that was not sent")
	}
	if r.isHTMX() {
		// The page stays as it is, with whatever was typed in it.
		r.retarget("#toasts", "innerHTML", ".notice")
		return r.render(status, toast)
	}

	title := cmp.Or(failureTitles[failure.Code], "That did not work")
	var err error
	if r.actor, err = r.session.Actor(); err == nil {
		if frame, err := r.frame(); err == nil {
			return r.render(status, ui.FailurePage(frame, title, failure.Message))
		}
	}
	return r.render(status, ui.FailureGate(title, failure.Message))
}

// section is the part of the console that the URL is in.
func (r *request) section() ui.Section {
	for _, section := range ui.Sections() {
		if strings.HasPrefix(r.Request().URL.Path, r.root+string(section)) {
			return section
		}
	}
	return ui.Agents
}

// retarget makes htmx put the part of the reply that matches selector into target.
func (r *request) retarget(target, swap, selector string) {
	header := r.Response().Header()
	header.Set("HX-Retarget", target)
	header.Set("HX-Reswap", swap)
	header.Set("HX-Reselect", selector)
}

// signInLink leads through sign-in and back to the page that the person is on.
func (r *request) signInLink() string {
	page := r.Request().URL.RequestURI()
	if r.isHTMX() || r.Request().Method != http.MethodGet {
		page = ""
		if from, err := url.Parse(cmp.Or(r.Request().Header.Get("HX-Current-URL"), r.Request().Referer())); err == nil {
			page = from.RequestURI()
		}
	}
	if !r.isConsolePage(page) || page == r.links().In("").Agents() {
		page = ""
	}
	return r.links().In("").Page("/sign-in", "next", page)
}

// isConsolePage keeps a link from sending someone elsewhere after sign-in.
func (r *request) isConsolePage(link string) bool {
	parsed, err := url.Parse(link)
	inside := func(p string) bool { return strings.HasPrefix(p, r.root+"/") }
	// Browsers take a backslash for a slash.
	return err == nil && inside(link) && inside(path.Clean(strings.ReplaceAll(parsed.Path, `\`, "/")))
}

// isDenial reports whether a form was refused for who sent it or where, which
// no correction to its fields can mend.
func isDenial(err error) bool { return fault.Is(err, fault.Forbidden) || fault.Is(err, fault.NotFound) }

// stayOr ends an action whose result the page's live stream will show. Without
// JavaScript there is no stream, so the browser is sent to the page afresh.
func (r *request) stayOr(page string) error {
	if r.isHTMX() {
		return r.NoContent(http.StatusNoContent)
	}
	return r.redirect(page)
}
