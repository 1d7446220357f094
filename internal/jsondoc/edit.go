package jsondoc

import (
	"bytes"
	"encoding/json"
	"fmt"

	"berth/internal/fault"
)

// Editor makes a series of edits to a copy of a document. After one fails the
// rest do nothing, and [Editor.Done] reports the failure.
//
// New values are encoded by encoding/json, so a struct sets the order of keys
// and a [json.RawMessage] keeps its digits.
type Editor struct {
	doc *Doc
	err error
}

// Edit starts a series of edits.
func (d *Doc) Edit() *Editor { return &Editor{doc: d} }

// Done returns the edited document, or the first failure.
func (e *Editor) Done() (*Doc, error) {
	if e.err != nil {
		return nil, e.err
	}
	return e.doc, nil
}

// At returns the value at path as the edits so far have left it.
func (e *Editor) At(path Path) *Value { return e.doc.root.At(path...) }

// Set puts value at path, and adds any objects that are missing on the way. A
// new member goes last. A value that is already right keeps its spelling.
func (e *Editor) Set(path Path, value any) {
	v := e.encode(value)
	if v == nil {
		return
	}
	if old := e.At(path); old != nil {
		if !bytes.Equal(old.JSON(), v.JSON()) {
			e.apply(e.doc.replacing(old, v))
		}
		return
	}
	for {
		path, v.key = path[:len(path)-1], token{text: path[len(path)-1]}
		if e.At(path) != nil {
			break
		}
		v = &Value{kind: Object, children: []*Value{v}}
	}
	if e.require(path, Object) {
		e.apply(e.doc.appending(e.At(path), v))
	}
}

// InsertBefore adds a member to an object, ahead of its member at sibling.
func (e *Editor) InsertBefore(sibling Path, key string, value any) {
	if v := e.encode(value); v != nil && e.requireMember(sibling) {
		v.key = token{text: key}
		e.apply(e.doc.preceding(e.At(sibling), v))
	}
}

// Append adds value to the end of the array at path, which it makes if need be.
func (e *Editor) Append(path Path, value any) {
	if e.At(path) == nil {
		e.Set(path, []any{value})
	} else if v := e.encode(value); v != nil && e.require(path, Array) {
		e.apply(e.doc.appending(e.At(path), v))
	}
}

// Rename gives the member at path another key, and leaves it where it is.
func (e *Editor) Rename(path Path, key string) {
	if e.requireMember(path) {
		member := e.At(path)
		e.apply([]splice{{member.head, member.keyEnd, string(token{text: key}.appendQuoted(nil))}})
	}
}

// Remove takes the member or element at path out, if there is one.
func (e *Editor) Remove(path Path) {
	if len(path) == 0 {
		return
	}
	parent := e.At(path[:len(path)-1])
	if i := parent.indexOf(path[len(path)-1]); i >= 0 {
		e.apply(e.doc.removing(parent, i))
	}
}

// apply parses the spliced text afresh. That renews every offset, and no edit
// can leave a document that Parse would refuse.
func (e *Editor) apply(splices []splice) {
	if e.err != nil {
		return
	}
	doc, err := Parse(e.doc.spliced(splices))
	if err != nil {
		e.fail(err)
		return
	}
	e.doc = doc
}

func (e *Editor) encode(value any) *Value {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		e.fail(fault.From(fmt.Errorf("encode a %T: %w", value, err)))
		return nil
	}
	doc, err := Parse(text.String())
	if err != nil {
		e.fail(err)
		return nil
	}
	return doc.root
}

func (e *Editor) require(path Path, kind Kind) bool {
	if e.At(path).Kind() != kind {
		e.fail(Mismatch(path, kind))
	}
	return e.err == nil
}

func (e *Editor) requireMember(path Path) bool {
	if len(path) == 0 || e.At(path) == nil {
		e.fail(fault.Invalid(path.Pointer(), "There is no key at %s", path))
		return false
	}
	return e.require(path[:len(path)-1], Object)
}

func (e *Editor) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

var kindNames = map[Kind]string{
	Null: "null", Bool: "true or false", Number: "a number", String: "a string", Array: "an array", Object: "an object",
}

// Mismatch is the fault for a value at path that is not of the kind wanted.
func Mismatch(path Path, want Kind) error {
	return fault.Invalid(path.Pointer(), "The value at %s must be %s. Make it one, or remove it", path, kindNames[want])
}
