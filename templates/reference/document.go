// Package reference shows the API's OpenAPI document as pages.
package reference

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
)

// Topic is the operations that have one tag.
type Topic struct {
	Name       string
	Operations []Operation
}

// Slug names the topic in a URL.
func (t Topic) Slug() string { return strings.ReplaceAll(strings.ToLower(t.Name), " ", "-") }

// Operation is one route.
type Operation struct {
	ID, Method, Path, Summary string
	// Status is that of a success, and Note what the document says of it.
	Status, Note            string
	Parameters, Body, Reply []Field
}

// Field is a parameter, or a value in a body at a path such as data[].name.
type Field struct {
	Name, Type, Note string
	Required         bool
}

// document is as much of OpenAPI as the pages show.
type document struct {
	Tags       []struct{ Name string }
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]*schema }
}

type operation struct {
	OperationID, Summary string
	Tags                 []string
	Parameters           []struct {
		Name, In, Description string
		Required              bool
		Schema                *schema
	}
	RequestBody body
	Responses   map[string]body
}

type body struct {
	Description string
	Content     map[string]struct{ Schema *schema }
}

func (b body) schema() *schema { return b.Content["application/json"].Schema }

type schema struct {
	Ref string `json:"$ref"`
	// Type is a name, or a list of one and "null".
	Type                 any
	Format, Description  string
	Default              json.RawMessage
	Enum                 []any
	AnyOf                []*schema
	Items                *schema
	Properties           map[string]*schema
	Required             []string
	AdditionalProperties json.RawMessage
}

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// Read returns the topics of an OpenAPI document, in its order.
func Read(text []byte) (topics []Topic, _ error) {
	var d document
	if err := json.Unmarshal(text, &d); err != nil {
		return nil, err
	}
	byTag := map[string][]Operation{}
	for _, route := range slices.Sorted(maps.Keys(d.Paths)) {
		for _, method := range methods {
			op := d.Paths[route][strings.ToLower(method)]
			for _, tag := range op.Tags {
				byTag[tag] = append(byTag[tag], d.describe(method, route, op))
			}
		}
	}
	for _, tag := range d.Tags {
		topics = append(topics, Topic{tag.Name, byTag[tag.Name]})
	}
	return topics, nil
}

func (d document) describe(method, route string, op operation) Operation {
	o := Operation{ID: op.OperationID, Method: method, Path: route, Summary: op.Summary, Body: d.fields("", op.RequestBody.schema(), nil)}
	for _, p := range op.Parameters {
		// The path shows its own.
		if p.In != "path" || p.Description != "" {
			o.Parameters = append(o.Parameters, Field{p.Name, d.typeOf(p.Schema) + " in the " + p.In, noteOn(p.Schema, p.Description), p.Required})
		}
	}
	o.Status = slices.Min(slices.Collect(maps.Keys(op.Responses)))
	success := op.Responses[o.Status]
	o.Note = success.Description
	o.Reply = slices.DeleteFunc(d.fields("", success.schema(), nil), func(f Field) bool { return strings.HasPrefix(f.Name, "meta") })
	return o
}

// fields lists all that is beneath s, with what is required first. Above holds the schemas that s is in.
func (d document) fields(prefix string, s *schema, above []*schema) (fields []Field) {
	if s = d.resolve(s); s == nil || slices.Contains(above, s) {
		return nil
	}
	above = append(slices.Clip(above), s)
	if s.Items != nil {
		return d.fields(prefix+"[]", s.Items, above)
	}
	if entry := s.entry(); entry != nil {
		return d.fields(prefix+".*", entry, above)
	}
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), func(name string) bool { return slices.Contains(s.Required, name) })
	for i, name := range slices.Concat(s.Required, optional) {
		property, at := s.Properties[name], strings.TrimPrefix(prefix+"."+name, ".")
		fields = append(fields, Field{at, d.typeOf(property), noteOn(property, property.Description), i < len(s.Required)})
		fields = append(fields, d.fields(at, property, above)...)
	}
	return fields
}

func (d document) resolve(s *schema) *schema {
	switch {
	case s == nil:
		return nil
	case len(s.AnyOf) > 0:
		return d.resolve(s.AnyOf[0])
	case s.Ref != "":
		return d.Components.Schemas[path.Base(s.Ref)]
	}
	return s
}

// entry is the schema of a map's values.
func (s *schema) entry() (entry *schema) {
	if json.Unmarshal(s.AdditionalProperties, &entry) != nil {
		return nil
	}
	return entry
}

func (d document) typeOf(s *schema) string {
	if len(s.AnyOf) > 0 {
		return d.typeOf(s.AnyOf[0]) + " or null"
	}
	s = d.resolve(s)
	switch types, isList := s.Type.([]any); {
	case s.Items != nil:
		return "list of " + d.typeOf(s.Items)
	case s.entry() != nil:
		return "map of " + d.typeOf(s.entry())
	case s.Format == "date-time":
		return "time"
	case isList:
		return fmt.Sprint(types[0]) + " or null"
	}
	name, _ := s.Type.(string)
	return cmp.Or(name, "any JSON")
}

func noteOn(s *schema, description string) string {
	sentences := []string{description}
	if len(s.Enum) > 0 {
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, fmt.Sprint(choice))
		}
		sentences = append(sentences, "One of "+strings.Join(choices, ", ")+".")
	}
	if s.Default != nil {
		sentences = append(sentences, "The default is "+string(s.Default)+".")
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}
