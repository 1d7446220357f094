// Package jsondoc reads JSON5 text and edits it in place.
//
// A [Doc] is the text together with a tree that knows where each value lies.
// An edit splices the text and touches nothing else, so comments, quoting, key
// order and digits stay as their author typed them. Numbers are never held as
// floats.
//
// Every error is a fault. Its message may give a position or a path, but never
// a value: people paste credentials into these documents.
package jsondoc

import (
	"encoding/json"
	"strings"

	"berth/internal/fault"
)

// The bounds on the work that one document can cause.
const (
	MaxSize   = 4 << 20
	MaxDepth  = 64
	MaxValues = 200_000
)

// Doc is a parsed document. It never changes; see [Doc.Edit].
type Doc struct {
	text        string
	root        *Value
	hasComments bool
}

// Parse reads JSON5 text and refuses whatever [Doc.Flaws] reports.
func Parse(text string) (*Doc, error) {
	doc, err := ParseFlawed(text)
	if err != nil {
		return nil, err
	}
	if err := doc.Flaws(); err != nil {
		return nil, err
	}
	return doc, nil
}

// ParseFlawed checks syntax only, for a caller that reports [Doc.Flaws]
// together with problems of its own.
func ParseFlawed(text string) (*Doc, error) {
	text = plain(text)
	if len(text) > MaxSize {
		return nil, fault.Invalid("", "The text must be %d MiB or smaller", MaxSize>>20)
	}
	p := parser{scanner: scanner{text: text}}
	root, err := p.document()
	if err != nil {
		return nil, err
	}
	return &Doc{text: text, root: root, hasComments: p.sawComment}, nil
}

// Text is the document as typed, with LF line ends and no byte-order mark.
func (d *Doc) Text() string { return d.text }

// Root is the outermost value.
func (d *Doc) Root() *Value { return d.root }

// HasComments reports whether the text has comments, which [Doc.JSON] drops.
func (d *Doc) HasComments() bool { return d.hasComments }

// JSON is the document as strict, compact JSON, with its order and digits.
func (d *Doc) JSON() json.RawMessage { return d.root.JSON() }

// Indented is [Doc.JSON] laid out for reading, with a final line end.
func (d *Doc) Indented() string {
	return string(layout{step: defaultStep}.appendValue(nil, d.root)) + "\n"
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func plain(text string) string {
	text = strings.TrimPrefix(text, "\uFEFF")
	if strings.Contains(text, "\r") {
		return lineEnds.Replace(text)
	}
	return text
}
