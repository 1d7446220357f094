package api_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"berth/internal/fault"
)

func TestTheConsolesSessionAuthenticates(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	reply := s.anonymous.WithCookie(s.SessionCookie(s.Admin)).Get("/namespaces").Expect(http.StatusOK)

	assert.Equal(t, []string{"default"}, reply.Each("name"))
}

func TestABadKeyNeverFallsBackToTheSession(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	signedIn := s.anonymous.WithCookie(s.SessionCookie(s.Admin))

	for _, key := range []string{"berth_wrong", ""} {
		assert.Contains(t, signedIn.WithKey(key).Get("/namespaces").Refused(fault.Unauthenticated), "berth admin key")
	}
}

func TestTheCallerIsCheckedBeforeTheInput(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	s.anonymous.Get("/namespaces?limit=0").Refused(fault.Unauthenticated)
	s.anonymous.Post("/namespaces", "{").Refused(fault.Unauthenticated)
	assert.Contains(t, s.anonymous.With("Content-Type", "text/plain").Post("/namespaces", "x").Refused(fault.Unauthenticated), "x-api-key")
}

func TestAnExpiredKeyIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Exec(`UPDATE api_keys SET expires_at = ?`, time.Now().Add(-time.Minute))

	assert.Contains(t, s.Get("/namespaces").Refused(fault.Unauthenticated), "expired")
}

func TestKeysAreListedWithoutTheirValueAndEndWhenRevoked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	robot := s.Nobody("Robot")
	key := s.APIKey(robot)
	s.WithKey(key).Get("/namespaces").Expect(http.StatusOK)

	listed := s.Get("/api/auth/service-keys").Expect(http.StatusOK)
	assert.NotContains(t, listed.Body, key)
	path := "/api/auth/service-keys/" + listed.Each("id")[slices.Index(listed.Each("servicePrincipalId"), robot.ID)]

	s.Delete(path).Expect(http.StatusNoContent)
	s.WithKey(key).Get("/namespaces").Refused(fault.Unauthenticated)
	s.Delete(path).Refused(fault.NotFound)
}
