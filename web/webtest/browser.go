package webtest

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/web/console"
)

// Tab is one tab of a browser that runs no JavaScript. It finds things by the
// words that a person sees, or by "#id" where those are not unique.
type Tab struct {
	// Client holds the cookies, and follows redirects.
	Client *http.Client
	// HTMX makes posts carry htmx's headers. A reply then replaces the page.
	HTMX bool

	// The page that is showing.
	URL    *url.URL
	Status int
	Header http.Header
	HTML   string

	tb   testing.TB
	site *Site
	page *goquery.Document
}

// Visitor opens a browser in which nobody is signed in.
func (s *Site) Visitor() *Tab {
	s.tb.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(s.tb, err)
	client := &http.Client{Jar: jar, Transport: &http.Transport{DisableCompression: true}}
	s.tb.Cleanup(client.CloseIdleConnections)
	return &Tab{Client: client, URL: s.publicURL, tb: s.tb, site: s}
}

// Browser opens a browser in which actor is signed in.
func (s *Site) Browser(actor access.Actor) *Tab {
	s.tb.Helper()
	tab := s.Visitor()
	tab.Client.Jar.SetCookies(s.publicURL, []*http.Cookie{s.SessionCookie(actor)})
	return tab
}

// Duplicate opens the same address in another tab of the same browser.
func (t *Tab) Duplicate() *Tab {
	t.tb.Helper()
	other := *t
	return other.Reload()
}

// Open goes to a path of the console, such as "/agents".
func (t *Tab) Open(path string) *Tab {
	t.tb.Helper()
	return t.Go(t.site.URL + console.Path + path)
}

// Go goes to an address, which may be relative to the page.
func (t *Tab) Go(address string) *Tab {
	t.tb.Helper()
	return t.Send(t.request(http.MethodGet, address, ""))
}

// Reload asks for the page's address again.
func (t *Tab) Reload() *Tab {
	t.tb.Helper()
	return t.Go(t.URL.String())
}

// Follow clicks a link.
func (t *Tab) Follow(text string) *Tab {
	t.tb.Helper()
	return t.Go(t.only("main a", text).AttrOr("href", ""))
}

// Send makes a request, and shows the page that it leads to.
func (t *Tab) Send(request *http.Request) *Tab {
	t.tb.Helper()
	reply, err := t.Client.Do(request)
	require.NoError(t.tb, err)
	defer reply.Body.Close()
	if to := reply.Header.Get("HX-Redirect"); to != "" {
		return t.Go(to)
	}
	body, err := io.ReadAll(reply.Body)
	require.NoError(t.tb, err)
	t.URL, t.Status, t.Header, t.HTML = reply.Request.URL, reply.StatusCode, reply.Header, string(body)
	// The parser assumes scripting, and would take these elements' content for text.
	t.page, err = goquery.NewDocumentFromReader(strings.NewReader(unwrapNoscript.Replace(t.HTML)))
	require.NoError(t.tb, err)
	return t
}

var unwrapNoscript = strings.NewReplacer("<noscript>", "", "</noscript>", "")

// Find returns the elements that match a CSS selector.
func (t *Tab) Find(selector string) *goquery.Selection { return t.page.Find(selector) }

// Has reports whether anything matches a CSS selector.
func (t *Tab) Has(selector string) bool { return t.Find(selector).Length() > 0 }

// Text returns the words of what matches a CSS selector.
func (t *Tab) Text(selector string) string { return strings.Join(t.Texts(selector), " ") }

// Texts is [Tab.Text] for each match by itself.
func (t *Tab) Texts(selector string) []string {
	return t.Find(selector).Map(func(_ int, element *goquery.Selection) string { return wordsOf(element) })
}

func (t *Tab) request(method, address, body string) *http.Request {
	t.tb.Helper()
	target, err := t.URL.Parse(address)
	require.NoError(t.tb, err)
	request, err := http.NewRequestWithContext(t.tb.Context(), method, target.String(), strings.NewReader(body))
	require.NoError(t.tb, err)
	return request
}

// only returns the one element of a kind that has the given words or "#id".
func (t *Tab) only(kind, name string) *goquery.Selection {
	t.tb.Helper()
	found := t.Find(kind).FilterFunction(func(_ int, element *goquery.Selection) bool {
		return wordsOf(element) == name || "#"+element.AttrOr("id", "") == name
	})
	if found.Length() != 1 {
		require.FailNowf(t.tb, "not one match", "%d of %s are %q on this page:\n%s", found.Length(), kind, name, t.Text("body"))
	}
	return found
}

func wordsOf(element *goquery.Selection) string {
	return strings.Join(strings.Fields(element.Text()), " ")
}
