package main_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAKeyIsPrintedAloneAndWorks(t *testing.T) {
	t.Parallel()
	sh := newShell(t)

	onNewDirectory := sh.output("admin", "key")
	berth := sh.serve()
	besideServer := sh.output("admin", "key", "--name", "Deploy robot", "--expires-in", "720h")

	for _, printed := range []string{onNewDirectory, besideServer} {
		require.Regexp(t, `^berth_\w+\n$`, printed)
		listed := berth.WithKey(strings.TrimSpace(printed)).Get("/api/auth/service-keys").Expect(http.StatusOK)
		assert.ElementsMatch(t, []string{"Administrator key", "Deploy robot"}, listed.Each("name"))
		assert.Equal(t, 1, strings.Count(listed.Body, "expiresAt"))
	}
	assert.Contains(t, sh.failure("admin", "key", "--expires-in=-1h"), "between one second and ten years")
}

func TestALinkClaimsTheInstallationAndLaterResetsThePassword(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	berth := sh.serve()
	ada := func(password string) url.Values {
		return url.Values{"email": {"ada@example.com"}, "password": {password}}
	}
	newLink := func(args ...string) string {
		path, isHere := strings.CutPrefix(sh.line(append([]string{"admin", "link"}, args...)...), berth.url)
		require.True(t, isHere, path)
		return path
	}

	link := newLink()
	claimed := berth.Post(link, ada("the first password")).Expect(http.StatusSeeOther)
	cookie, err := http.ParseSetCookie(claimed.Header.Get("Set-Cookie"))
	require.NoError(t, err)
	berth.WithCookie(cookie).Get("/installation").Expect(http.StatusOK)
	berth.Get(link).Expect(http.StatusNotFound)

	assert.Contains(t, sh.failure("admin", "link", "--email", "bob@example.com"), "No administrator has that email")
	berth.Post(newLink("--email", "Ada@example.com"), ada("the second password")).Expect(http.StatusSeeOther)

	berth.WithCookie(cookie).Get("/installation").Expect(http.StatusUnauthorized)
	berth.Post("/console/sign-in", ada("the first password")).Expect(http.StatusUnprocessableEntity)
	berth.Post("/console/sign-in", ada("the second password")).Expect(http.StatusSeeOther)
}
