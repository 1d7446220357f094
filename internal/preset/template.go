package preset

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

// maxSize leaves room for the largest Configuration and workspace files.
const maxSize = 2 << 20

// Template is what a Preset fills the form with. Any string or key in Agent and
// Configuration may hold tokens such as {{ vars.name }}.
type Template struct {
	Variables Variables `json:"variables,omitzero" required:"false"`
	// Agent holds name, harnessAuth, executionMode, nativeAdmin, plugins, repositoryAccess,
	// managerPermissions and initialWorkspaceFiles.
	Agent json.RawMessage `json:"agent,omitzero" required:"false"`
	// Configuration holds values and secretBindings.
	Configuration json.RawMessage `json:"configuration,omitzero" required:"false"`
}

// ParseTemplate reads JSON5 text and checks its variables. Whether the rest can
// be saved is for [Service.Create] to say.
func ParseTemplate(text string) (t Template, err error) {
	doc, err := jsondoc.Parse(text)
	if err != nil {
		return t, err
	}
	compact := doc.JSON()
	switch {
	case doc.Root().Kind() != jsondoc.Object:
		return t, fault.Invalid("", "The template must be an object, which starts with { and ends with }")
	case len(compact) > maxSize:
		return t, fault.Invalid("", "The template must be %d MiB or smaller", maxSize>>20)
	}
	var parts struct {
		Variables     json.RawMessage `json:"variables"`
		Agent         json.RawMessage `json:"agent"`
		Configuration json.RawMessage `json:"configuration"`
	}
	shapeErr := decode(nil, compact, &parts)
	t.Agent, t.Configuration = parts.Agent, parts.Configuration
	t.Variables, err = readVariables(doc.Root().At("variables"))
	return t, fault.Join(shapeErr, err)
}

// Indented is the template laid out for editing.
func (t Template) Indented() (string, error) {
	text, err := encode(t, jsontext.WithIndent("  "))
	return string(text) + "\n", err
}

// encode, unlike encoding/json, leaves characters such as < and & readable.
func encode(value any, options ...jsonv2.Options) (json.RawMessage, error) {
	return jsonv2.Marshal(value, append(options, jsonv2.Deterministic(true))...)
}

var kinds = map[reflect.Kind]jsondoc.Kind{
	reflect.String: jsondoc.String, reflect.Bool: jsondoc.Bool, reflect.Slice: jsondoc.Array,
	reflect.Map: jsondoc.Object, reflect.Struct: jsondoc.Object,
}

// decode reads what lies at path, if anything does. It refuses an unknown key
// or a value of the wrong type, and never quotes the value.
func decode(path jsondoc.Path, text json.RawMessage, into any) error {
	if text == nil {
		return nil
	}
	err := jsonv2.Unmarshal(text, into, jsonv2.RejectUnknownMembers(true))
	if flaw, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		path = path.To(slices.Collect(flaw.JSONPointer.Tokens())...)
		return refuseAt(path, "The text at %s is not Unicode. Type it again", path)
	}
	misfit, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok {
		return err
	}
	path = path.To(slices.Collect(misfit.JSONPointer.Tokens())...)
	if errors.Is(err, jsonv2.ErrUnknownName) {
		return refuseAt(path, "A template has no %s. Check the spelling, or remove it", path)
	}
	return jsondoc.Mismatch(path, kinds[misfit.GoType.Kind()])
}

func refuseAt(path jsondoc.Path, format string, args ...any) error {
	return fault.Invalid(path.Pointer(), format, args...)
}
