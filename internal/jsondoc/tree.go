package jsondoc

import (
	"slices"
	"strconv"
	"strings"
)

// The functions in this file derive values from others, for a document that is
// put together from several. They keep order and digits, but no comments. What
// they return lies in no [Doc], and what they are given never changes.

// NewString returns a string.
func NewString(text string) *Value { return &Value{kind: String, scalar: token{text: text}} }

// NewObject returns an object of members that have their keys. See [Value.Named].
func NewObject(members ...*Value) *Value { return &Value{kind: Object, children: members} }

// NewArray returns an array.
func NewArray(elements ...*Value) *Value { return &Value{kind: Array, children: elements} }

// Named returns v as the member of an object.
func (v *Value) Named(key string) *Value {
	named := *v
	named.key = token{text: key}
	return &named
}

// IsTrue reports whether the value is true.
func (v *Value) IsTrue() bool { return v.Kind() == Bool && v.scalar.strict == "true" }

// IsFinite is false only for a number that JSON cannot hold.
func (v *Value) IsFinite() bool { return v.Kind() != Number || v.scalar.strict != "" }

// Line is the number of the line on which one of the document's values begins.
func (d *Doc) Line(v *Value) int { return 1 + strings.Count(d.text[:v.head], "\n") }

// With returns v with value at path, or without what is there if value is nil.
// Whatever cannot hold the next step of the path gives way to an object.
func (v *Value) With(path Path, value *Value) *Value {
	if len(path) == 0 {
		return value
	}
	if value == nil && v.At(path...) == nil {
		return v
	}
	i, next := v.indexOf(path[0]), NewObject()
	if i >= 0 || v.Kind() == Object {
		next = &Value{kind: v.kind, key: v.key, children: slices.Clone(v.children)}
	}
	switch child := v.At(path[0]).With(path[1:], value); {
	case child == nil:
		next.children = slices.Delete(next.children, i, i+1)
	case i < 0:
		next.children = append(next.children, child.Named(path[0]))
	default:
		next.children[i] = child.Named(path[0])
	}
	return next
}

// Rewrite returns v with each value inside it replaced by what change returns,
// or left out for nil. It goes on into a value that change returns as it is.
// Paths are those in v, and are reused between calls.
func (v *Value) Rewrite(change func(Path, *Value) *Value) *Value {
	return v.rewrite(make(Path, 0, 16), change)
}

func (v *Value) rewrite(path Path, change func(Path, *Value) *Value) *Value {
	if len(v.Children()) == 0 {
		return v
	}
	next := &Value{kind: v.kind, key: v.key}
	for i, child := range v.children {
		step := child.key.text
		if v.kind == Array {
			step = strconv.Itoa(i)
		}
		switch changed := change(append(path, step), child); changed {
		case nil:
		case child:
			next.children = append(next.children, child.rewrite(append(path, step), change))
		default:
			next.children = append(next.children, changed.Named(step))
		}
	}
	return next
}

// Merge lays over on base: objects are merged, arrays are joined, and anything
// else is replaced.
func Merge(base, over *Value) *Value {
	switch {
	case over == nil:
		return base
	case base.Kind() == Array && over.kind == Array:
		return NewArray(slices.Concat(base.children, over.children)...)
	case base.Kind() != Object || over.kind != Object:
		return over
	}
	members, places := slices.Clone(base.children), map[string]int{}
	for i, member := range members {
		places[member.key.text] = i
	}
	for _, member := range over.children {
		if i, both := places[member.key.text]; both {
			members[i] = Merge(members[i], member).Named(member.key.text)
		} else {
			members = append(members, member)
		}
	}
	return NewObject(members...)
}
