package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/naming"
	"berth/internal/secret"
	"berth/web/console"
	"berth/web/webtest"
)

func TestScreensOfTheAuditTrailAreAccessibleAndFilterAsOneTypes(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	p := signedIn(t, site, site.URL, "/audit")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.see("Nothing has happened yet")
	p.inspect("audit-empty")

	ctx := audit.WithRequestID(t.Context(), naming.NewID("req"))
	builder := site.Actor("élodie.martin@example.com", access.Builder, access.Namespace(site.Namespace))
	site.Agent("Release notes")
	key, err := site.Secrets.Create(ctx, builder, site.Namespace, secret.Input{Name: strings.Repeat("Long", 30), Value: "a"})
	require.NoError(t, err)
	require.Error(t, site.Secrets.Delete(ctx, builder, site.Namespace, key.ID))
	_, err = site.Secrets.Update(ctx, site.Admin, site.Namespace, key.ID, secret.Patch{Name: new("Tracker token"), Value: new("b")})
	require.NoError(t, err)
	p.open(p.url())
	p.see("Release notes")
	p.inspect("audit")

	p.click("Filters")
	p.choose("Outcome", "Refused")
	p.fill("Actor", "ÉLODIE")
	p.await(`document.querySelectorAll("#results tbody tr").length === 1 && location.search.includes("LODIE")`)
	p.awaitFocus("actor")
	assert.Contains(t, read[string](p, `control("Export CSV").href`), "outcome=refused")
	p.inspect("audit-filtered")

	p.fill("Search events", "nothing like it")
	p.see("No events match")
	p.inspect("audit-no-matches")

	p.open(site.URL + console.Path + "/installation/audit?from=2020-03-28&to=2020-03-27")
	p.see("To must be the same as From")
	p.inspect("audit-refused")
	p.click("Clear filters")
	p.see("Release notes")
	p.inspect("audit-installation")
}
