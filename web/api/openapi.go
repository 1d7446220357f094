package api

import (
	"cmp"
	"net/http"
	"path"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"berth/web/session"
)

const schemaPrefix = "#/components/schemas/"

// config leaves out huma's documentation page, which loads a script from
// elsewhere, and its hook that adds "$schema" to replies.
func config(prefix string) huma.Config {
	return huma.Config{
		Formats: map[string]huma.Format{echo.MIMEApplicationJSON: huma.DefaultJSONFormat},
		OpenAPI: &huma.OpenAPI{
			Info:     &huma.Info{Title: "Berth", Version: "1", Description: "Create, run and remove AI agents."},
			Servers:  []*huma.Server{{URL: cmp.Or(prefix, "/")}},
			Security: []map[string][]string{{"apiKey": {}}, {"session": {}}},
			Components: &huma.Components{
				Schemas: huma.NewMapRegistry(schemaPrefix, schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{
					"apiKey":  {Type: "apiKey", In: "header", Name: keyHeader},
					"session": {Type: "apiKey", In: "cookie", Name: session.CookieName},
				},
			},
		},
	}
}

// serveDocument completes the description, which must have all its routes by now.
func serveDocument(root *echo.Group, description *huma.OpenAPI) (document func() ([]byte, error)) {
	allowNulls(description.Components.Schemas)
	document = sync.OnceValues(func() ([]byte, error) {
		tag(description)
		return description.MarshalJSON()
	})
	root.GET("/openapi.json", func(c echo.Context) error {
		text, err := document()
		if err != nil {
			return err
		}
		return c.JSONBlob(http.StatusOK, text)
	})
	return document
}

var qualifiedName = regexp.MustCompile(`[\w/]+\.\w+`)

// schemaName keeps secret.Input and agent.Input apart, as SecretInput and
// AgentInput, without making agent.Agent stutter.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Name() == "" {
		return capitalize(hint)
	}
	name := qualifiedName.ReplaceAllStringFunc(t.PkgPath()+"."+t.Name(), func(qualified string) string {
		pkg, name, _ := strings.Cut(path.Base(qualified), ".")
		if pkg == "api" || strings.HasPrefix(strings.ToLower(name), pkg) {
			pkg = ""
		}
		return capitalize(pkg) + capitalize(name)
	})
	return strings.NewReplacer("[]", "ListOf", "[", "", "]", "").Replace(name)
}

func capitalize(word string) string {
	first := min(1, len(word))
	return strings.ToUpper(word[:first]) + word[first:]
}

// allowNulls says that a pointer to a struct may be null, which huma leaves out.
func allowNulls(schemas huma.Registry) {
	for name, schema := range schemas.Map() {
		for _, field := range reflect.VisibleFields(schemas.TypeFromRef(schemaPrefix + name)) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			mayBeNil := field.Type.Kind() == reflect.Pointer && field.Tag.Get("nullable") != "false"
			if property := schema.Properties[key]; mayBeNil && property != nil && property.Ref != "" {
				schema.Properties[key] = orNull(property)
			}
		}
	}
}

func orNull(schema *huma.Schema) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{schema, {Type: "null"}}}
}

func schemaOf[T any](schemas huma.Registry) *huma.Schema {
	return schemas.Schema(reflect.TypeFor[T](), true, "")
}
