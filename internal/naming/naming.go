// Package naming holds the one rule for the names that people give to things,
// and makes the IDs by which Berth knows them.
package naming

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"berth/internal/fault"
)

// MaxLength is the longest name, in code points.
const MaxLength = 200

// Check applies the name rule to the field /name. Label is that field as the
// user sees it, such as "Agent name".
func Check(label, name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return fault.Invalid("/name", "Enter %s %s", article(label), label)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, breaksText):
		return fault.Invalid("/name", "%s must be one line of text, with no control characters", label)
	case utf8.RuneCountInString(name) > MaxLength:
		return fault.Invalid("/name", "%s must be %d characters or fewer", label, MaxLength)
	case name != strings.TrimSpace(name):
		return fault.Invalid("/name", "%s must not start or end with a space", label)
	}
	return nil
}

// Taken is the refusal for a name that another thing of the same kind has.
func Taken(kind, name string) error {
	return fault.At(fault.ResourceConflict, "/name", "Another %s is already named “%s”. Choose a different name", kind, name)
}

// Key folds a name so that two names that differ only in case or Unicode
// normal form are equal. Uniqueness, look-up and search all compare keys.
func Key(name string) string {
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
}

// Shorten cuts name to at most length code points.
func Shorten(name string, length int) string {
	runes := []rune(name)
	return string(runes[:min(length, len(runes))])
}

// NewID returns a prefix, an underscore and a random UUID.
func NewID(prefix string) string { return prefix + "_" + uuid.NewString() }

// IsID reports whether id has the form that [NewID] gives for prefix.
func IsID(prefix, id string) bool {
	rest, ok := strings.CutPrefix(id, prefix+"_")
	parsed, err := uuid.Parse(rest)
	return ok && err == nil && parsed.String() == rest
}

func breaksText(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
}

func article(noun string) string {
	if strings.ContainsAny(noun[:1], "AEIOU") {
		return "an"
	}
	return "a"
}
