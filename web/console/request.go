package console

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/db"
	"berth/internal/namespace"
	"berth/templates/ui"
	"berth/web/session"
)

// pageSize is how many rows a list shows at once.
const pageSize = 25

// usesShown is how much a resource's page lists of what uses it.
var usesShown = db.Range{Limit: db.MaxLimit}

// request is a request with who made it, and in which Namespace.
type request struct {
	echo.Context
	app     *app.App
	ctx     context.Context
	session session.Session
	actor   access.Actor
	// root is the console's path.
	root string
	// publicURL begins a link that is to be used outside the console.
	publicURL string
	// namespaceID is as the URL gave it; each operation authorizes it.
	namespaceID string
	// ofInstallation means that the page concerns the Installation, not the Namespace.
	ofInstallation bool
}

type handler func(*request) error

func (con *Console) newRequest(c echo.Context) *request {
	return &request{
		Context: c, app: con.app, ctx: c.Request().Context(), session: con.sessions.Of(c.Request()),
		root: con.root, publicURL: con.publicURL, namespaceID: c.QueryParam("namespace"),
	}
}

func (r *request) links() ui.Links {
	return ui.Links{Root: r.root, NamespaceID: r.namespaceID, OfInstallation: r.ofInstallation}
}

// public serves anyone.
func (con *Console) public(next handler) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := con.newRequest(c)
		// A form that is too large or cut off must not be taken for an empty one.
		if c.Request().Method == http.MethodPost {
			if _, err := c.FormParams(); err != nil {
				return echo.ErrBadRequest.WithInternal(err)
			}
		}
		return next(r)
	}
}

// signedIn serves a person with a session.
func (con *Console) signedIn(next handler) echo.HandlerFunc {
	return con.public(func(r *request) (err error) {
		if r.actor, err = r.session.Actor(); err != nil {
			return err
		}
		return next(r)
	})
}

// inNamespace also chooses a Namespace for a URL that names none.
func (con *Console) inNamespace(next handler) echo.HandlerFunc {
	return con.signedIn(func(r *request) error {
		if r.namespaceID != "" {
			return next(r)
		}
		if _, err := r.namespaces(); err != nil {
			return err
		}
		if r.namespaceID == "" {
			return r.redirect(r.links().Namespaces())
		}
		return next(r)
	})
}

// inInstallation serves a page that concerns the Installation as a whole.
func (con *Console) inInstallation(next handler) echo.HandlerFunc {
	return con.signedIn(func(r *request) error {
		r.ofInstallation = true
		return next(r)
	})
}

// reading lets a page that only reads share query results with others, for as
// long as nothing is written. It must not wrap a stream, which has to see changes.
func (con *Console) reading(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, err := con.app.Installation.DB.Reading(c.Request().Context())
		if err != nil {
			return err
		}
		c.SetRequest(c.Request().WithContext(ctx))
		return next(c)
	}
}

// namespaces lists the switcher's entries, and enters the usual one if the URL named none.
func (r *request) namespaces() ([]namespace.Namespace, error) {
	page, err := r.app.Namespaces.List(r.ctx, r.actor, db.Range{})
	if r.namespaceID == "" && len(page.Items) > 0 {
		usual := max(0, slices.IndexFunc(page.Items, func(n namespace.Namespace) bool { return n.Name == namespace.DefaultName }))
		r.namespaceID = page.Items[usual].ID
	}
	return page.Items, err
}

// frame gathers what surrounds a screen.
func (r *request) frame() (frame ui.Frame, err error) {
	frame = ui.Frame{Actor: r.actor, Section: r.section(), Warning: r.app.Driver.Capabilities().IsolationWarning}
	if frame.Namespaces, err = r.namespaces(); err != nil {
		return frame, err
	}
	if i := slices.IndexFunc(frame.Namespaces, func(n namespace.Namespace) bool { return n.ID == r.namespaceID }); i >= 0 {
		frame.Namespace = frame.Namespaces[i]
	} else if len(frame.Namespaces) == db.DefaultLimit {
		frame.Namespace, err = r.app.Namespaces.Get(r.ctx, r.actor, r.namespaceID)
	}
	frame.InNamespace, frame.InInstallation = r.held(access.Namespace(r.namespaceID)), r.held(access.Installation())
	var waitingErr, attentionErr, flashErr error
	frame.Waiting, frame.Requests, waitingErr = r.waitingInFrame()
	frame.Attention, attentionErr = r.app.Attention.Count(r.ctx, r.actor, r.namespaceID)
	frame.Flash, flashErr = r.session.TakeFlash(r.Response())
	return frame, errors.Join(err, waitingErr, attentionErr, flashErr)
}

// held says which controls to offer. The operation behind each decides for real,
// so a failed check only hides them.
func (r *request) held(target access.Resource) access.Permissions {
	held, err := r.app.Access.Held(r.ctx, r.actor, target)
	if err != nil {
		r.app.Log.WarnContext(r.ctx, "permissions not checked", "error", err)
	}
	return held
}

// may is [request.held] for one control.
func (r *request) may(action access.Action, target access.Resource) bool {
	allowed, err := r.app.Access.Allows(r.ctx, r.actor, action, target)
	if err != nil {
		r.app.Log.WarnContext(r.ctx, "permission not checked", "error", err)
	}
	return allowed
}

// listing reads from the URL the place in the list that is shown at path.
func (r *request) listing(path string) (ui.Listing, db.Range) {
	cursor := r.QueryParam("cursor")
	return ui.Listing{Path: path, Search: r.QueryParam("q"), Cursor: cursor}, db.Range{Limit: pageSize, Cursor: cursor}
}

// home is the Installation or the Namespace, whichever the page concerns.
func (r *request) home() access.Resource {
	if r.ofInstallation {
		return access.Installation()
	}
	return access.Namespace(r.namespaceID)
}

// atomically makes several operations succeed or fail together.
func (r *request) atomically(operations func(context.Context) error) error {
	return r.app.Installation.DB.Write(r.ctx, operations)
}

// back is the page that a control which many pages have was on.
func (r *request) back() string { return r.afterSignIn(r.QueryParam("back")) }

func (r *request) id() string { return r.Param("id") }

// posted returns a field of the body, never of the URL.
func (r *request) posted(name string) string { return r.Request().PostFormValue(name) }

func (r *request) isHTMX() bool { return r.Request().Header.Get("HX-Request") == "true" }

func (r *request) isPartial() bool { return r.Request().Header.Get("HX-Request-Type") == "partial" }
