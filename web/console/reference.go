package console

import (
	"slices"
	"sync"

	"github.com/labstack/echo/v4"

	"berth/internal/fault"
	"berth/templates/reference"
)

// MountReference adds the page that shows the API's OpenAPI document.
func (con *Console) MountReference(e *echo.Echo, document func() ([]byte, error)) {
	topics := sync.OnceValues(func() ([]reference.Topic, error) {
		text, err := document()
		if err != nil {
			return nil, err
		}
		return reference.Read(text)
	})
	e.GET(con.root+reference.Path, con.signedIn(func(r *request) (err error) {
		view := reference.View{PublicURL: r.publicURL}
		if view.Topics, err = topics(); err != nil {
			return err
		}
		if slug := r.QueryParam("topic"); slug != "" {
			i := slices.IndexFunc(view.Topics, func(t reference.Topic) bool { return t.Slug() == slug })
			if i < 0 {
				return fault.New(fault.NotFound, "The API reference has no such topic")
			}
			view.Open = view.Topics[i]
		}
		return screen(r, reference.Page, view, nil)
	}))
}
