package jsondoc

import "strings"

// LineOf returns the line, from 1, on which one of the document's values begins, with its key.
func (d *Doc) LineOf(v *Value) int { return 1 + strings.Count(d.text[:v.head], "\n") }
