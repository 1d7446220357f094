package configuration

import (
	"encoding/json"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

// valuesPointer is where a Configuration's values lie in an operation's input.
const valuesPointer = "/values"

// Starter returns the values that a new Agent starts with.
func Starter() string {
	return `{
  "gateway": {
    "controlUi": {
      "enabled": true,
      "allowedOrigins": ["http://127.0.0.1:18789", "http://localhost:18789"]
    }
  }
}
`
}

// Document is a Configuration's values as someone typed them, in JSON5. Its
// methods read it or return a changed copy. Their faults lie under /values,
// and each message names its place, so that it can be shown by itself.
type Document struct {
	source *jsondoc.Doc
}

// ParseDocument reads JSON5 text that holds an object.
func ParseDocument(text string) (Document, error) {
	return asDocument(parseOnce(text))
}

func asDocument(source *jsondoc.Doc, err error) (Document, error) {
	if err != nil {
		return Document{}, fault.Under(valuesPointer, err)
	}
	if source.Root().Kind() != jsondoc.Object {
		return Document{}, refuseAt(nil, "The Configuration must be an object, which starts with { and ends with }")
	}
	return Document{source}, nil
}

// Text is the document as typed.
func (d Document) Text() string { return d.source.Text() }

// JSON is the document as it is stored: strict and compact.
func (d Document) JSON() json.RawMessage { return d.source.JSON() }

// Indented is [Document.JSON] laid out for reading.
func (d Document) Indented() string { return d.source.Indented() }

// HasComments reports whether storing the document would drop comments.
func (d Document) HasComments() bool { return d.source.HasComments() }

func (d Document) at(path jsondoc.Path) *jsondoc.Value { return d.source.Root().At(path...) }

func refuseAt(path jsondoc.Path, format string, args ...any) error {
	return fault.Invalid(valuesPointer+path.Pointer(), format, args...)
}
