package repository_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/repository"
)

func TestCloneAddressesAreTakenAsPeopleCopyThem(t *testing.T) {
	t.Parallel()
	for typed, stored := range map[string]string{
		"https://github.com/acme/api.git":                   "https://github.com/acme/api.git",
		"\thttps://GitHub.com/Acme/api/ \r\n":               "https://github.com/Acme/api",
		"github.com/acme/api":                               "https://github.com/acme/api",
		"git.example.com:8443/acme/api.git/":                "https://git.example.com:8443/acme/api.git",
		"https://github.com/acme/api?tab=readme#top":        "https://github.com/acme/api",
		"https://acme@dev.azure.com/acme/My%20App/_git/api": "https://dev.azure.com/acme/My%20App/_git/api",
		"http://localhost:3000/acme/api":                    "http://localhost:3000/acme/api",
	} {
		address, err := repository.NormalizeURL(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, stored, address)
	}
}

func TestAnAddressThatCannotWorkIsRefusedWithItsFix(t *testing.T) {
	t.Parallel()
	for typed, fix := range map[string]string{
		"git@github.com:acme/api.git":                     "Enter https://github.com/acme/api.git",
		"ssh://git@gitlab.example.com:2222/a/b/c.git":     "Enter https://gitlab.example.com/a/b/c.git",
		"git://example.com/api":                           "Enter https://example.com/api",
		"https://me:ghp_secret@github.com/acme/api":       "give the token as a Secret",
		"http://github.com/acme/api":                      "starts with https://",
		"git clone https://github.com/acme/api":           "the URL alone",
		"file:///srv/api.git":                             "HTTPS address",
		"/srv/api.git":                                    "HTTPS address",
		"":                                                "HTTPS address",
		"https://github.com/" + strings.Repeat("a", 2000): "2000 characters",
	} {
		_, err := repository.NormalizeURL(typed)
		message := faulttest.Require(t, err, fault.InvalidRequest, repository.URLPath)
		assert.Contains(t, message, fix, typed)
		assert.NotContains(t, message, "ghp_secret")
	}
}
