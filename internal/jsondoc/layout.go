package jsondoc

import (
	"cmp"
	"fmt"
	"strings"
)

const defaultStep = "  "

// layout writes values as strict JSON. The zero layout is compact.
type layout struct {
	indent string // of the line on which the value begins
	step   string // added for each level; empty keeps everything on one line
	spaced bool   // on one line, whether a space follows commas and colons
}

func (l layout) appendValue(out []byte, v *Value) []byte {
	switch v.kind {
	case Object:
		return append(l.appendChildren(append(out, '{'), v), '}')
	case Array:
		return append(l.appendChildren(append(out, '['), v), ']')
	case String:
		return v.scalar.appendQuoted(out)
	default:
		return append(out, cmp.Or(v.scalar.strict, "null")...)
	}
}

func (l layout) appendChildren(out []byte, v *Value) []byte {
	if len(v.children) == 0 {
		return out
	}
	inner := l.deeper()
	out = append(out, inner.newLine()...)
	for i, child := range v.children {
		if i > 0 {
			out = append(append(out, ','), inner.separator()...)
		}
		out = inner.appendChild(out, child, v.kind)
	}
	return append(out, l.newLine()...)
}

func (l layout) appendChild(out []byte, v *Value, parent Kind) []byte {
	if parent == Object {
		out = append(v.key.appendQuoted(out), ':')
		if l.spaced || l.step != "" {
			out = append(out, ' ')
		}
	}
	return l.appendValue(out, v)
}

func (l layout) deeper() layout {
	l.indent += l.step
	return l
}

func (l layout) newLine() string {
	if l.step == "" {
		return ""
	}
	return "\n" + l.indent
}

// separator is what follows a comma.
func (l layout) separator() string {
	if l.step == "" && l.spaced {
		return " "
	}
	return l.newLine()
}

func (t token) appendQuoted(out []byte) []byte {
	if t.strict != "" {
		return append(out, t.strict...)
	}
	const special, letters = "\"\\\n\r\t", `"\nrt`
	out = append(out, '"')
	for _, c := range []byte(t.text) {
		switch i := strings.IndexByte(special, c); {
		case i >= 0:
			out = append(out, '\\', letters[i])
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}

// layoutAt returns the layout that blends in where v stands.
func (d *Doc) layoutAt(v *Value) layout {
	if v.lineBreak == 0 && v != d.root {
		return layout{spaced: strings.Contains(d.text, ": ") || strings.Contains(d.text, ", ")}
	}
	return d.layoutOfLine(v)
}

// layoutOfLine returns a layout of many lines, indented like the line of v.
func (d *Doc) layoutOfLine(v *Value) layout {
	step := defaultStep
	if top := d.root.children; len(top) > 0 {
		step = cmp.Or(strings.TrimPrefix(d.indentOf(top[0]), d.indentOf(d.root)), step)
	}
	return layout{indent: d.indentOf(v), step: step}
}

func (d *Doc) indentOf(v *Value) string {
	line := d.text[lineStart(d.text, v.head):v.head]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
