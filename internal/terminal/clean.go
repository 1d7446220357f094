package terminal

import (
	"fmt"
	"strings"
	"unicode"
)

// Steers reports whether a terminal would obey r, where it shows other
// characters. Tab and line feed do not count.
func Steers(r rune) bool {
	switch r {
	case '\n', '\t':
		return false
	case '\u061c', '\u200e', '\u200f': // Right-to-left text needs these marks, and they reorder no letters.
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control)
}

// Clean shows as � whatever would steer a terminal, and bytes that are not UTF-8.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		if Steers(r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

var flattener = strings.NewReplacer("\n", " ", "\t", " ")

// line keeps text from passing for another row or column.
func line(text string) string { return flattener.Replace(Clean(text)) }

// EscapeJSON is [Clean] for JSON, whose strings keep their meaning.
func EscapeJSON(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if Steers(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
