package gitproxy_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/gitproxy"
	"berth/internal/repository"
)

func (f fixture) try(url string, withToken bool) (gitproxy.Reached, error) {
	settings := repository.Settings{URL: url}
	if withToken {
		settings.SecretRef = f.api.SecretRef
	}
	return f.GitProxy.TestSettings(f.t.Context(), f.Admin, f.Namespace, settings)
}

func TestTestingARepositoryFindsItsDefaultBranch(t *testing.T) {
	f := newFixture(t)
	trunk := f.host.Empty("public-trunk", "trunk")
	trunk.Commit("trunk", map[string]string{"a": "b"})
	bare := strings.TrimSuffix(f.upstream.URL, ".git")

	for url, branch := range map[string]string{
		f.upstream.URL: "main", f.upstream.URL + "/": "main", bare: "main", bare + "/": "main",
		trunk.URL: "trunk", f.host.Empty("new", "main").URL: "",
	} {
		reached, err := f.try(url, url != trunk.URL)
		require.NoError(t, err, url)
		assert.Equal(t, branch, reached.DefaultBranch, url)
	}

	for name, knowsOnlyGit := range map[string]http.HandlerFunc{
		"redirects": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, strings.Replace(r.URL.String(), "/api/", "/api.git/", 1), http.StatusMovedPermanently)
		},
		"refuses": http.NotFound,
	} {
		f.host.Intercept(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/api.git/") {
				f.host.Serve(w, r)
			} else {
				knowsOnlyGit(w, r)
			}
		})
		reached, err := f.try(bare, true)
		require.NoError(t, err, name)
		assert.Equal(t, "main", reached.DefaultBranch, name)
	}
}

func TestTestingARepositoryNamesTheCauseOfAFailure(t *testing.T) {
	f := newFixture(t)
	_, err := f.try(f.upstream.URL, false)
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, repository.SecretPath), "asks for a token")
	_, err = f.try(f.host.URL+"/none", true)
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, repository.URLPath), "no such repository")
	_, err = f.try(strings.Replace(f.upstream.URL, "127.0.0.1", "localhost", 1), true)
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, repository.URLPath), "certificate")
	_, err = f.try(f.URL+"/api.git", true)
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, repository.URLPath), "Berth")

	var visits atomic.Int64
	elsewhere := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer elsewhere.Close()
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	for cause, answer := range map[string]http.HandlerFunc{
		"rejected its token":           status(http.StatusUnauthorized),
		"does not let its token fetch": status(http.StatusForbidden),
		"no such repository":           status(http.StatusGone),
		"limiting requests":            status(http.StatusTooManyRequests),
		"having trouble (HTTP 503)":    status(http.StatusServiceUnavailable),
		"does not answer as git does":  func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>Sign in</html>")) },
		"redirects to another host":    http.RedirectHandler(elsewhere.URL+"/api.git"+refs, http.StatusFound).ServeHTTP,
		"could not connect":            func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"could not read": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
			_, _ = w.Write([]byte("nonsense"))
		},
	} {
		f.host.Intercept(answer)
		_, err := f.GitProxy.Test(t.Context(), f.Admin, f.Namespace, f.api.ID)
		require.Error(t, err, cause)
		assert.Contains(t, fault.From(err).Message, cause)
	}
	assert.Zero(t, visits.Load(), "the token followed a redirect")
}
