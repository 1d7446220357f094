package api_test

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/web/api/apitest"
)

const (
	namespaceRoute = "/namespaces/{namespaceId}"
	agentRoute     = namespaceRoute + "/agents/{agentId}"
)

func TestEveryOperationIsNamedAndInTheManual(t *testing.T) {
	t.Parallel()
	var document struct {
		Paths map[string]map[string]struct {
			OperationID, Summary string
			Parameters           []struct{ In, Name string }
			Responses            map[string]any
		}
	}
	require.NoError(t, json.Unmarshal([]byte(newSite(t).anonymous.Get("/openapi.json").Expect(http.StatusOK).Body), &document))
	manual, err := os.ReadFile("../../docs/api.md")
	require.NoError(t, err)
	shorten := strings.NewReplacer(agentRoute, "A", namespaceRoute, "N")
	inHome := regexp.MustCompile(`^N?/iam/(roles|access-bindings|service-principals|holders)`)

	require.Contains(t, document.Paths, agentRoute)
	for path, operations := range document.Paths {
		for method, operation := range operations {
			assert.NotEmpty(t, operation.Summary, operation.OperationID)
			assert.Contains(t, operation.Responses, "default", operation.OperationID)
			for _, name := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(path, -1) {
				assert.Contains(t, operation.Parameters, struct{ In, Name string }{"path", name[1]}, operation.OperationID)
			}
			row := "`" + strings.ToUpper(method) + " " + inHome.ReplaceAllString(shorten.Replace(path), "H/$1") + "`"
			assert.Positive(t, strings.Count(string(manual), row), "docs/api.md lacks %s", row)
		}
	}
}

func TestTheDocumentIsValidOpenAPI(t *testing.T) {
	t.Parallel()
	validate := func(text string) error {
		document, err := openapi3.NewLoader().LoadFromData([]byte(text))
		if err != nil {
			return err
		}
		return document.Validate(t.Context(), openapi3.EnableSchemaFormatValidation())
	}
	text := newSite(t).anonymous.Get("/openapi.json").Body

	require.NoError(t, validate(text))
	require.ErrorContains(t, validate(strings.Replace(text, `"operationId":"getAgent"`, `"operationId":"listAgents"`, 1)), "listAgents")
}

func TestRealRepliesFitTheirSchemas(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path, keyless := s.agentPath(s.RunningAgent("Triage").ID), s.agentPath(s.Agent("Keyless").ID)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("openapi.json", decoded(t, s.Get("/openapi.json"))))

	for operation, reply := range map[string]apitest.Reply{
		"get /installation":                         s.Get("/installation"),
		"get /api/auth/service-keys":                s.Get("/api/auth/service-keys?limit=1"),
		"post /namespaces":                          s.Post("/namespaces", object{"nome": 1}),
		"get " + namespaceRoute + "/secrets":        s.Get(s.ns + "/secrets?limit=1"),
		"get " + namespaceRoute + "/configurations": s.Get(s.ns + "/configurations"),
		"get " + agentRoute:                         s.Get(path),
		"patch " + agentRoute:                       s.Patch(keyless, object{"harnessAuth": nil}),
		"get " + agentRoute + "/revisions":          s.Get(path + "/revisions"),
		"get " + agentRoute + "/logs":               s.Get(path + "/logs"),
		"post " + agentRoute + "/check-model":       s.Post(path+"/check-model", nil),
		"post " + agentRoute + "/chat":              s.Post(path+"/chat", object{"message": "hello"}),
	} {
		method, route, _ := strings.Cut(operation, " ")
		status := strconv.Itoa(reply.Status)
		if reply.Status == http.StatusBadRequest {
			status = "default"
		}
		schema, err := compiler.Compile("openapi.json#" + fault.Pointer("paths", route, method, "responses", status, "content", "application/json", "schema"))
		require.NoError(t, err, operation)
		assert.NoError(t, schema.Validate(decoded(t, reply)), operation)
	}
}

func decoded(t *testing.T, reply apitest.Reply) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(reply.Body))
	require.NoError(t, err)
	return value
}
