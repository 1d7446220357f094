// Package plaintext makes text mean the same from any editor or browser.
package plaintext

import "strings"

// Normalize drops a byte-order mark and turns every line end into LF.
func Normalize(text string) string {
	text = strings.TrimPrefix(text, "\uFEFF")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
