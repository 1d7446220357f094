package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"berth/internal/fault"
)

// maxProblems keeps the refusal of a generated body short.
const maxProblems = 20

// checkShape reports unknown fields, missing ones and values of the wrong type.
// What a value may say is for the operation to decide. An optional field that is
// null passes.
func checkShape(schemas huma.Registry, schema *huma.Schema, body any) error {
	c := shapeCheck{schemas: schemas}
	c.value(schema, body, "", "The body")
	return fault.Join(c.problems...)
}

type shapeCheck struct {
	schemas  huma.Registry
	problems []error
}

// value checks what lies at path, which messages call label.
func (c *shapeCheck) value(schema *huma.Schema, value any, path, label string) {
	schema = c.resolve(schema)
	if !hasType(value, schema.Type) {
		c.refuse(path, "%s must be %s", label, expectation(schema))
		return
	}
	if members, ok := value.(map[string]any); ok && schema.Type == huma.TypeObject {
		c.object(schema, members, path)
	}
	if items, ok := value.([]any); ok && schema.Type == huma.TypeArray {
		for i, item := range items {
			c.value(schema.Items, item, path+fault.Pointer(strconv.Itoa(i)), "This item")
		}
	}
}

func (c *shapeCheck) object(schema *huma.Schema, members map[string]any, path string) {
	entry, isMap := schema.AdditionalProperties.(*huma.Schema)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		field, known := schema.Properties[name]
		switch at := path + fault.Pointer(name); {
		case isMap:
			c.value(entry, members[name], at, "This entry")
		case !known:
			c.refuse(at, "This field is unknown. %s", knownFields(schema))
		case members[name] != nil:
			c.value(field, members[name], at, "“"+name+"”")
		}
	}
	for _, name := range schema.Required {
		if members[name] == nil {
			c.refuse(path+fault.Pointer(name), "Add “%s”, as %s", name, expectation(c.resolve(schema.Properties[name])))
		}
	}
}

// resolve looks through [orNull] and references.
func (c *shapeCheck) resolve(schema *huma.Schema) *huma.Schema {
	if len(schema.AnyOf) > 0 {
		schema = schema.AnyOf[0]
	}
	if schema.Ref != "" {
		return c.schemas.SchemaFromRef(schema.Ref)
	}
	return schema
}

func (c *shapeCheck) refuse(path, format string, args ...any) {
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, fault.Invalid(path, format, args...))
	}
}

// hasType is true of any value for a schema that names no type.
func hasType(value any, want string) bool {
	var got string
	switch value := value.(type) {
	case string:
		got = huma.TypeString
	case bool:
		got = huma.TypeBoolean
	case map[string]any:
		got = huma.TypeObject
	case []any:
		got = huma.TypeArray
	case json.Number:
		if _, err := value.Int64(); err == nil {
			got = huma.TypeInteger
		}
	}
	return want == "" || want == got
}

// expectation words what a schema allows.
func expectation(schema *huma.Schema) string {
	switch {
	case schema.Type == huma.TypeString:
		return "a string"
	case schema.Type == huma.TypeBoolean:
		return "true or false"
	case schema.Type == huma.TypeArray:
		return "a JSON array"
	case schema.Minimum != nil && schema.Maximum != nil:
		return fmt.Sprintf("a whole number from %g to %g", *schema.Minimum, *schema.Maximum)
	case schema.Type == huma.TypeInteger:
		return "a whole number"
	default:
		return "a JSON object"
	}
}

func knownFields(schema *huma.Schema) string {
	if len(schema.Properties) == 0 {
		return "Send this request with no body"
	}
	return "Remove it, or use one of: " + strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ")
}
