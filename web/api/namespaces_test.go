package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/fault"
)

func TestANamespaceIsCreatedRenamedAndDeletedOnceEmpty(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := "/namespaces/" + s.Post("/namespaces", object{"name": "Support"}).Expect(http.StatusCreated).Text("data.id")
	secretID := s.Post(path+"/secrets", object{"name": "Token", "value": "a"}).Text("data.id")

	s.Patch(path, object{"name": "DEFAULT"}).Refused(fault.ResourceConflict, "/name")
	s.Patch(path, object{"name": "Sales"}).Expect(http.StatusOK)
	assert.Equal(t, "Sales", s.Get(path).Text("data.name"))
	assert.Equal(t, []string{"default", "Sales"}, s.Get("/namespaces").Each("name"))
	assert.Equal(t, []string{"default"}, s.as(access.Viewer).Get("/namespaces").Each("name"))

	assert.Contains(t, s.Delete(path).Refused(fault.NamespaceNotEmpty), "Token")
	s.Delete(path + "/secrets/" + secretID).Expect(http.StatusNoContent)
	assert.Empty(t, s.Delete(path).Expect(http.StatusNoContent).Body)
	s.Get(path).Refused(fault.NotFound)
}
