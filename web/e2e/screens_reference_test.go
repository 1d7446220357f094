package e2e

import (
	"testing"

	"berth/internal/app/apptest"
	"berth/web/webtest"
)

func TestScreensOfTheAPIReferenceAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Prefix: "/tools/agents", Options: apptest.Options{WithoutSchema: true}})
	p := signedIn(t, site, site.URL, "/account/api")
	p.see("Calling it")
	p.inspect("api-overview")

	p.click("Export and import")
	p.see("Write an Agent as a file")
	p.clickAt(`document.querySelector("#applyFiles summary")`)
	p.see("files[].content")
	p.inspect("api-topic")
}
