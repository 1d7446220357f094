package secret

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"berth/internal/fault"
	"berth/internal/plaintext"
)

// MaxValueSize is the most bytes that a value may have.
const MaxValueSize = 64 << 10

// mask matches what consoles and logs show in a key's place.
var mask = regexp.MustCompile(`[…•●]|\*{4}|^\*+$|^\S{1,12}\.\.\.\S{0,8}$|^__OPENCLAW_REDACTED__$|^(?i:\[redacted\]|<redacted>)$`)

// Clean returns a pasted value as it should be stored. One line loses the space
// around it; several lines, such as a PEM file, stay whole. Problems are at
// /value and never quote the value. Label is the field as the user sees it.
func Clean(label, pasted string) (string, error) {
	value := plaintext.Normalize(pasted)
	trimmed := strings.TrimSpace(value)
	oneLine := !strings.Contains(trimmed, "\n")
	if oneLine {
		value = trimmed
	}
	switch {
	case value == "":
		return "", fault.Invalid("/value", "%s must not be empty. Paste it in", label)
	case len(value) > MaxValueSize:
		return "", fault.Invalid("/value", "%s must be 64 KiB or smaller", label)
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return "", fault.Invalid("/value", "%s must be text with no NUL character. Encode binary data as base64", label)
	case !oneLine:
		return value, nil
	case mask.MatchString(value):
		return "", fault.Invalid("/value", "%s looks like a mask that hides a key, not the key. Paste the whole key", label)
	}
	if at := strings.IndexFunc(value, invisible); at >= 0 {
		position := utf8.RuneCountInString(value[:at]) + 1
		return "", fault.Invalid("/value", "%s has an invisible character at position %d. Copy it again from its source", label, position)
	}
	return value, nil
}

func invisible(r rune) bool {
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
