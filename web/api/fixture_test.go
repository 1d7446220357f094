package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/web/api/apitest"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

type object = apitest.Object

// site is a Berth with a client that holds an administrator's key.
type site struct {
	*webtest.Site
	apitest.Client
	anonymous apitest.Client
	// ns is the path of the default Namespace.
	ns string
}

// newSite leaves out the runtime's schema, which is slow to compile.
func newSite(t *testing.T) site {
	return newSiteWith(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})
}

func newSiteWith(t *testing.T, options webtest.Options) site {
	t.Helper()
	served := webtest.New(t, options)
	anonymous := apitest.New(t, served.URL)
	return site{served, anonymous.WithKey(served.APIKey(served.Admin)), anonymous, "/namespaces/" + served.Namespace}
}

// as returns the client of a new actor with one Role in the default Namespace.
func (s site) as(role access.Role) apitest.Client {
	return s.WithKey(s.APIKey(s.Actor(string(role), role, access.Namespace(s.Namespace))))
}

func (s site) agentPath(id string) string { return s.ns + "/agents/" + id }

// deploy deploys the Agent with the given ID and waits for the outcome.
func (s site) deploy(agentID string) apitest.Reply {
	revision := s.Post(s.agentPath(agentID)+"/deploy", nil).Expect(http.StatusAccepted).Text("data.id")
	s.AwaitVersion(agentID, revision)
	return s.Get(s.agentPath(agentID) + "/deployments/" + revision).Expect(http.StatusOK)
}

// configurationOf is the body that stores values exactly as they are written.
func configurationOf(values string) string { return `{"kind":"agent","values":` + values + `}` }

// endpointValues name a model of an OpenAI-compatible endpoint.
func endpointValues(baseURL, model string) string {
	return fmt.Sprintf(`{"agents":{"defaults":{"model":"local/%[2]s"}},"models":{"providers":{"local":
		{"baseUrl":%[1]q,"api":"openai-completions","models":[{"id":%[2]q,"name":"Owl"}]}}}}`, baseURL, model)
}
