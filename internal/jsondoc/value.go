package jsondoc

import (
	"encoding/json"
	"slices"
	"strconv"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value. Missing is the kind of a nil [Value].
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Value is one value in a document. Nil stands for a value that is not there
// and is safe to use, so look-ups can be chained.
type Value struct {
	kind     Kind
	key      token // set for a member of an object
	scalar   token
	children []*Value
	span
}

// token is a key or a scalar.
type token struct {
	text string // the content of a string or key
	// strict is the token in strict JSON. It is empty for text that must be
	// quoted afresh, and for a number that JSON cannot hold.
	strict string
}

// span locates a value in the text. Nothing optional can lie at offset zero,
// so zero means "none".
type span struct {
	head, keyEnd int // the key; head equals start where there is no key
	start, end   int // the value itself
	comma        int // the comma that follows
	lineBreak    int // the first line break since the previous comma or bracket
	tail         int // the end of the last token or comment inside a container
}

// Kind reports the value's type.
func (v *Value) Kind() Kind {
	if v == nil {
		return Missing
	}
	return v.kind
}

// Key is the name under which an object holds the value.
func (v *Value) Key() string {
	if v == nil {
		return ""
	}
	return v.key.text
}

// Text is the content of a string, and empty for any other kind.
func (v *Value) Text() string {
	if v == nil {
		return ""
	}
	return v.scalar.text
}

// Children lists an object's members or an array's elements in order. The
// caller must not change the slice.
func (v *Value) Children() []*Value {
	if v == nil {
		return nil
	}
	return v.children
}

// At returns the value that path leads to, or nil.
func (v *Value) At(path ...string) *Value {
	for _, step := range path {
		i := v.indexOf(step)
		if i < 0 {
			return nil
		}
		v = v.children[i]
	}
	return v
}

// JSON is the value as strict, compact JSON, or nil if it is missing.
func (v *Value) JSON() json.RawMessage {
	if v == nil {
		return nil
	}
	return layout{}.appendValue(make([]byte, 0, v.end-v.start), v)
}

// Walk visits the value and everything in it in document order, skipping the
// inside of any value for which visit returns false. The path is reused
// between calls: clone it to keep it.
func (v *Value) Walk(visit func(Path, *Value) bool) {
	if v != nil {
		v.walk(make(Path, 0, 16), visit)
	}
}

func (v *Value) walk(path Path, visit func(Path, *Value) bool) {
	if !visit(path, v) {
		return
	}
	for i, child := range v.children {
		step := child.key.text
		if v.kind == Array {
			step = strconv.Itoa(i)
		}
		child.walk(append(path, step), visit)
	}
}

func (v *Value) indexOf(step string) int {
	if v.Kind() != Array {
		return slices.IndexFunc(v.Children(), func(member *Value) bool { return member.key.text == step })
	}
	if i, err := strconv.Atoi(step); err == nil && i < len(v.children) {
		return i
	}
	return -1
}
