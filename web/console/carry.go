package console

import (
	"maps"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"berth/internal/draft"
	"berth/internal/fault"
	screens "berth/templates/account"
	"berth/templates/create"
)

// carryingForm answers a post of the form whose session has ended with the
// sign-in page, which carries the post's text. Nothing is written for someone
// who is not signed in, and nothing that they typed is lost.
func (con *Console) carryingForm(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		if !fault.Is(err, fault.Unauthenticated) {
			return err
		}
		r := con.newRequest(c)
		carried := maps.Clone(r.Request().PostForm)
		maps.DeleteFunc(carried, func(name string, _ []string) bool { return name != create.SeenInput && !draft.Field(name).Kept() })
		if r.isHTMX() {
			r.retarget("body", "innerHTML", "#main")
		}
		return r.renderSignIn(http.StatusUnauthorized, screens.SignInView{Next: r.links().Draft(r.QueryParam("draft")), Carried: carried.Encode()})
	}
}

// restoreForm saves carried text into the draft at link, for the person who has
// just signed in. It presses no button.
func (r *request) restoreForm(link, carried string) error {
	page, linkErr := url.Parse(link)
	posted, carriedErr := url.ParseQuery(carried)
	if linkErr != nil || carriedErr != nil {
		return echo.ErrBadRequest
	}
	actor, err := r.session.Actor()
	if err != nil {
		return err
	}
	_, err = r.app.Creations.Handle(r.ctx, actor, page.Query().Get("namespace"), page.Query().Get("draft"), postOf(posted))
	return err
}
