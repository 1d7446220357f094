package jsondoc

import "strings"

// splice replaces the bytes from start to end.
type splice struct {
	start, end int
	text       string
}

func insertion(at int, text string) splice { return splice{at, at, text} }

func deletion(start, end int) splice { return splice{start, end, ""} }

// spliced applies splices that are in order and do not overlap.
func (d *Doc) spliced(splices []splice) string {
	var text strings.Builder
	copied := 0
	for _, s := range splices {
		text.WriteString(d.text[copied:s.start])
		text.WriteString(s.text)
		copied = s.end
	}
	text.WriteString(d.text[copied:])
	return text.String()
}

func (d *Doc) replacing(old, v *Value) []splice {
	return []splice{{old.start, old.end, string(d.layoutAt(old).appendValue(nil, v))}}
}

// appending adds child after everything else in parent, comments too, so that
// a remark at the end of a line stays beside the member that it is about.
func (d *Doc) appending(parent, child *Value) []splice {
	if len(parent.children) == 0 {
		return d.filling(parent, child)
	}
	last := parent.children[len(parent.children)-1]
	l := d.layoutAt(last)
	if d.endsInLineComment(parent, last.end) {
		l = d.layoutOfLine(last)
	}
	text := l.separator() + string(l.appendChild(nil, child, parent.kind))
	if last.comma != 0 {
		return []splice{insertion(parent.tail, text+",")}
	}
	return []splice{insertion(last.end, ","), insertion(parent.tail, text)}
}

// filling gives an empty container its first child.
func (d *Doc) filling(parent, child *Value) []splice {
	outer := d.layoutAt(parent)
	if d.endsInLineComment(parent, parent.start) {
		outer = d.layoutOfLine(parent)
	}
	inner := outer.deeper()
	text := inner.newLine() + string(inner.appendChild(nil, child, parent.kind)) + outer.newLine()
	return []splice{{parent.tail, parent.end - 1, text}}
}

// endsInLineComment reports whether text put at the tail of parent could be
// swallowed by a comment that begins after from.
func (d *Doc) endsInLineComment(parent *Value, from int) bool {
	return strings.Contains(d.text[from:parent.tail], "//")
}

// preceding adds member before sibling and the comments above it.
func (d *Doc) preceding(sibling, member *Value) []splice {
	l := d.layoutAt(sibling)
	text := string(l.appendChild(nil, member, Object)) + ","
	if sibling.lineBreak == 0 {
		return []splice{insertion(sibling.head, text+l.separator())}
	}
	return []splice{insertion(sibling.lineBreak, l.separator()+text)}
}

// removing takes out a child and one comma. Comments around it stay.
func (d *Doc) removing(parent *Value, i int) []splice {
	child := parent.children[i]
	if child.comma > child.end {
		return []splice{deletion(child.head, child.end), deletion(child.comma, child.comma+1)}
	}
	if len(parent.children) == 1 && d.isBare(parent, child) {
		return []splice{deletion(parent.start+1, parent.end-1)}
	}
	cut := d.withSpace(child)
	if child.comma == 0 && i > 0 {
		previous := parent.children[i-1].comma
		return []splice{deletion(previous, previous+1), cut}
	}
	return []splice{cut}
}

// isBare reports whether parent holds nothing but child and white space.
func (d *Doc) isBare(parent, child *Value) bool {
	return strings.Trim(d.text[parent.start+1:child.head]+d.text[child.end:parent.end-1], ", \t\n") == ""
}

// withSpace cuts a child, its adjoining comma and the space that they leave.
func (d *Doc) withSpace(child *Value) splice {
	start, end := child.head, max(child.end, child.comma+1)
	before := strings.TrimRight(d.text[:start], " \t")
	after := strings.TrimLeft(d.text[end:], " \t")
	startsLine := strings.HasSuffix(before, "\n")
	switch {
	case startsLine && strings.HasPrefix(after, "\n"):
		return deletion(len(before)-1, len(d.text)-len(after))
	case startsLine || child.comma != 0:
		return deletion(start, len(d.text)-len(after))
	}
	return deletion(len(before), end)
}
