package web_test

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/web/api/apitest"
	"berth/web/console"
	"berth/web/webtest"
)

// TestEveryRouteIsGuarded walks the console and the API. A new route fails it
// until that route is in publicRoutes or guardedRoutes.
func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	var routes []string
	for _, route := range site.Server.Routes() {
		if name := route.Method + " " + cmp.Or(route.Path, "/"); !slices.Contains(publicRoutes, name) {
			routes = append(routes, name)
		}
	}
	slices.Sort(routes)
	require.Equal(t, slices.Sorted(maps.Keys(guardedRoutes)), routes, "each route needs a case, and each case a route")

	w := walk{site: site, scenes: map[state]scene{}, viewers: map[state]apitest.Client{}}
	for _, s := range []state{saved, running, deleted, emptyNamespace, provisioned, withWorktree, withWebhook} {
		w.scenes[s] = newScene(t, site, s)
		w.viewers[s] = w.signIn(t, w.scenes[s].actorOf(site, viewer))
	}
	w.strangers = map[string]apitest.Client{
		"no Role":                   w.signIn(t, site.Nobody("Stranger")),
		"another Namespace's admin": w.signIn(t, w.adminElsewhere(t)),
	}
	// Refusals go first, while no job can be changing the database.
	for _, route := range routes {
		t.Run("refuses "+route, func(t *testing.T) { w.refuses(t, route) })
	}
	for _, route := range routes {
		t.Run("admits "+route, func(t *testing.T) { w.admits(t, route) })
	}
}

type walk struct {
	site      *webtest.Site
	scenes    map[state]scene
	viewers   map[state]apitest.Client
	strangers map[string]apitest.Client
}

func (w walk) refuses(t *testing.T, route string) {
	c := guardedRoutes[route]
	s := w.scenes[c.state]
	anonymous := apitest.New(t, w.site.URL)
	strangers, lookerOn := w.strangers, w.viewers[c.state]
	noTarget := s.without(func(kind string) bool { return kind != "namespaces" })
	nothing := s.without(func(string) bool { return true })

	if c.rank == anyone {
		// These are made anew, since the route may sign them out.
		for who, actor := range map[string]access.Actor{"no Role": s.actorOf(w.site, anyone), "another Namespace's admin": w.adminElsewhere(t)} {
			assert.NotContains(t, w.send(t, w.signIn(t, actor), route, scene{}).Body, w.site.Namespace, who)
		}
		strangers = nil
	}
	before := everything(t, w.site)

	refusal := w.sameRefusal(t, anonymous, route, s, noTarget, nothing)
	if refusal.Status != http.StatusUnauthorized {
		assert.Contains(t, refusal.Header.Get("Location"), "/console/sign-in", "no actor")
	}
	for who, client := range strangers {
		refusal := w.sameRefusal(t, client, route, s, noTarget, nothing)
		assert.Equal(t, http.StatusForbidden, refusal.Status, who)
		assert.Contains(t, refusal.Body, "can give it to you", who)
		w.assertAudited(t, refusal)
	}
	if c.rank > viewer {
		refusal := w.sameRefusal(t, lookerOn, route, s, noTarget)
		assert.Equal(t, http.StatusForbidden, refusal.Status, "a Viewer")
		w.assertAudited(t, refusal)
	}
	assert.Equal(t, before, everything(t, w.site), "a refusal changed something")
}

// assertAudited also keeps a page that asks several operations from recording one refusal twice.
func (w walk) assertAudited(t *testing.T, refusal apitest.Reply) {
	t.Helper()
	assert.Equal(t, 1, w.site.Count(`audit_events WHERE request_id = ? AND outcome = 'refused'`, refusal.Header.Get(echo.HeaderXRequestID)))
}

func (w walk) admits(t *testing.T, route string) {
	c := guardedRoutes[route]
	s := w.scenes[c.state]
	if !strings.HasPrefix(route, http.MethodGet) {
		s = newScene(t, w.site, c.state)
	}

	reply := w.send(t, w.signIn(t, s.actorOf(w.site, c.rank)), route, s).Expect(c.status)

	if route != "POST /console/sign-out" {
		assert.NotContains(t, reply.Header.Get("Location"), "sign-in")
	}
}

var anyID = regexp.MustCompile(`[a-z]+_[0-9a-f-]{36}`)

// sameRefusal checks that the reply does not tell the scenes apart, and returns it.
func (w walk) sameRefusal(t *testing.T, client apitest.Client, route string, actual scene, others ...scene) apitest.Reply {
	t.Helper()
	reading := func(r apitest.Reply) string {
		return anyID.ReplaceAllString(fmt.Sprintln(r.Status, r.Header.Get("Location"), r.Body), "ID")
	}
	refusal := w.send(t, client, route, actual)
	for _, other := range others {
		assert.Equal(t, reading(refusal), reading(w.send(t, client, route, other)))
	}
	return refusal
}

// send calls a route in a scene. It leaves a stream unread, since that has no end.
func (w walk) send(t *testing.T, client apitest.Client, route string, s scene) apitest.Reply {
	t.Helper()
	c := guardedRoutes[route]
	method, pattern, _ := strings.Cut(route, " ")
	if strings.HasPrefix(pattern, console.Path) {
		c.query += "&namespace=$namespaces"
		client = client.With("Content-Type", echo.MIMEApplicationForm)
	}
	response := client.Open(method, s.path(pattern)+"?"+s.expand(w.site, c.query), s.expand(w.site, c.body))
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		response.Body = http.NoBody
	}
	return apitest.Read(t, response)
}

func (w walk) signIn(t *testing.T, actor access.Actor) apitest.Client {
	return apitest.New(t, w.site.URL).WithCookie(w.site.SessionCookie(actor))
}

func (w walk) adminElsewhere(t *testing.T) access.Actor {
	t.Helper()
	elsewhere, err := w.site.Namespaces.Create(t.Context(), w.site.Admin, rand.Text())
	require.NoError(t, err)
	return w.site.Actor("Neighbour", access.NamespaceAdmin, access.Namespace(elsewhere.ID))
}
