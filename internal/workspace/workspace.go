// Package workspace holds the rules for the files that give an Agent its
// instructions and identity.
package workspace

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"berth/internal/fault"
	"berth/internal/plaintext"
)

// MaxFileSize is the most bytes that a file may have, counted with LF line ends.
const MaxFileSize = 64 << 10

// Files maps a workspace file's name to its text.
type Files map[string]string

var (
	//go:embed defaults/AGENTS.md
	defaultAgents string
	//go:embed defaults/SOUL.md
	defaultSoul string
	//go:embed defaults/IDENTITY.md
	defaultIdentity string
	//go:embed defaults/USER.md
	defaultUser string
)

// Names lists the workspace files in the order in which they are shown.
func Names() []string { return []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md"} }

// Defaults returns the files that a new Agent starts with.
func Defaults() Files {
	return Files{"AGENTS.md": defaultAgents, "SOUL.md": defaultSoul, "IDENTITY.md": defaultIdentity, "USER.md": defaultUser}
}

// DefaultsID identifies the text of [Defaults], so that a caller can prove
// which defaults it saw.
func DefaultsID() string {
	sum := sha256.Sum256([]byte(strings.Join([]string{defaultAgents, defaultSoul, defaultIdentity, defaultUser}, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// Complete returns all four files in their plain form: those given, empty ones
// too, and the default for each of the rest. Problems are at /<file name>.
func Complete(given Files) (Files, error) {
	files := Defaults()
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(given)) {
		files[name] = plaintext.Normalize(given[name])
		problems = append(problems, check(name, files[name]))
	}
	return files, fault.Join(problems...)
}

func check(name, text string) error {
	path := fault.Pointer(name)
	switch {
	case !slices.Contains(Names(), name):
		return fault.Invalid(path, "Workspace files must be named one of %s", strings.Join(Names(), ", "))
	case len(text) > MaxFileSize:
		return fault.Invalid(path, "%s must be 64 KiB or smaller. Remove %d bytes", name, len(text)-MaxFileSize)
	case !utf8.ValidString(text):
		return fault.Invalid(path, "%s must be UTF-8 text. Save it as UTF-8 and paste it again", name)
	case strings.ContainsRune(text, 0):
		return fault.Invalid(path, "%s must not contain a NUL character. Remove it", name)
	}
	return nil
}
