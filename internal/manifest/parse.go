package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"berth/internal/fault"
	"berth/internal/manifest/syntax"
	"berth/internal/naming"
)

const (
	// MaxDocuments bounds how long one apply keeps others from writing.
	MaxDocuments = 500
	maxProblems  = 20
	// extensionPrefix begins the keys that are passed over, which gives anchors a place.
	extensionPrefix = "x-"
)

// File is a file's text, and what messages call it.
type File struct {
	Name    string `json:"name"`
	Content string `json:"content" doc:"YAML or JSON5, with one document or several."`
}

// entry is a document and where it was read.
type entry struct {
	document
	source syntax.Document
	// field is the file's place in the input.
	field string
}

// locate starts each of the document's problems with its file and line.
func (e entry) locate(err error) error {
	if err == nil || fault.Is(err, fault.Internal) {
		return err
	}
	var located []error
	for _, problem := range fault.From(err).Problems() {
		located = append(located, fault.At(problem.Code, e.field, "%s: %s", e.source.Where(problem.Path), problem.Message))
	}
	return fault.Join(located...)
}

// parse returns the documents in the order of applying, or the first problem of each.
func parse(files []File) (entries []entry, _ error) {
	var (
		reader   syntax.Reader
		problems []error
	)
	for i, file := range files {
		field := fault.Pointer("files", strconv.Itoa(i), "content")
		sources, err := reader.Read(naming.Shorten(file.Name, naming.MaxLength), file.Content)
		if err != nil {
			return nil, fault.Under(field, err)
		}
		for _, source := range sources {
			e := entry{source: source, field: field}
			if e.document, err = decode(source.JSON); err == nil && e.document != nil {
				entries, err = add(entries, e)
			}
			if err != nil {
				problems = append(problems, e.locate(err))
			}
			if len(problems) == maxProblems {
				return nil, fault.Join(problems...)
			}
		}
	}
	if len(entries)+len(problems) == 0 {
		return nil, fault.Invalid("/files", "There is no document to apply. “berth export” writes one")
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Compare(slices.Index(kinds, a.header().Kind), slices.Index(kinds, b.header().Kind))
	})
	return entries, fault.Join(problems...)
}

// add passes over a repeat, as when two exported Agents share a repository.
func add(entries []entry, e entry) ([]entry, error) {
	h, key := e.header(), naming.Key(e.header().Name)
	i := slices.IndexFunc(entries, func(other entry) bool { return other.header().Kind == h.Kind && naming.Key(other.header().Name) == key })
	switch {
	case i < 0 && len(entries) == MaxDocuments:
		return entries, fault.New(fault.PayloadTooLarge, "Apply %d documents or fewer at once", MaxDocuments)
	case i < 0:
		return append(entries, e), nil
	}
	if same, err := alike(entries[i].document, e.document); err != nil || same {
		return entries, err
	}
	return entries, fault.Invalid("/name", "%s “%s” is described differently at %s. Keep only one, or make them agree", h.Kind.Label(), h.Name, entries[i].source.Where("/name"))
}

// decode returns nil for a document that has only extension keys.
func decode(text json.RawMessage) (d document, _ error) {
	var members map[string]json.RawMessage
	if jsonv2.Unmarshal(text, &members) != nil {
		return nil, fault.Invalid("", "A document must be a mapping with “kind” and “name”. “berth export” writes one")
	}
	maps.DeleteFunc(members, func(key string, _ json.RawMessage) bool { return strings.HasPrefix(key, extensionPrefix) })
	if len(members) == 0 {
		return d, nil
	}
	text, err := jsonv2.Marshal(members, jsonv2.Deterministic(true))
	if err != nil {
		return nil, err
	}
	var h Header
	if err := jsonv2.Unmarshal(text, &h); err != nil {
		return nil, misfit(err)
	}
	switch d = h.Kind.blank(); {
	case h.APIVersion != "" && h.APIVersion != Version:
		return nil, fault.Invalid("/apiVersion", "This Berth reads the apiVersion “%s”. Use that, or a newer Berth", Version)
	case h.Kind == "Secret":
		return nil, fault.Invalid("/kind", "A file never holds a Secret. Store it with “berth secret create”, and refer to it by name")
	case d == nil:
		return nil, fault.Invalid("/kind", "Set “kind” to %s, %s, %s or %s", KindAgent, KindSource, KindServer, KindRepository)
	}
	if err := jsonv2.Unmarshal(text, d, jsonv2.RejectUnknownMembers(true)); err != nil {
		return nil, misfit(err)
	}
	d.header().APIVersion = Version
	return d, naming.Check(h.Kind.Label()+" name", h.Name)
}

var expectations = map[reflect.Kind]string{
	reflect.String: "text. If it looks like a number or like true, put it in quotes",
	reflect.Bool:   "true or false",
	reflect.Int64:  "a whole number, in digits alone",
	reflect.Slice:  "a list",
	reflect.Map:    "a mapping of keys to values",
	reflect.Struct: "a mapping of keys to values",
}

// misfit words a value that is in the wrong place, and never quotes it.
func misfit(err error) error {
	wrong, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok {
		return err
	}
	pointer := string(wrong.JSONPointer)
	if errors.Is(err, jsonv2.ErrUnknownName) {
		return fault.Invalid(pointer, "There is no field %s. Check its indentation, or use one of: %s", syntax.PathOf(pointer), strings.Join(fieldsOf(wrong.GoType), ", "))
	}
	return fault.Invalid(pointer, "%s must be %s", syntax.PathOf(pointer), expectations[wrong.GoType.Kind()])
}

func fieldsOf(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}
