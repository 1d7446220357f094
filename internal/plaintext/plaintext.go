// Package plaintext makes text mean the same from any editor or browser.
package plaintext

import "strings"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Normalize drops a byte-order mark and turns every line end into LF.
func Normalize(text string) string {
	return lineEnds.Replace(strings.TrimPrefix(text, "\uFEFF"))
}
