package configuration

import (
	"strings"

	"berth/internal/jsondoc"
)

// WholeReference returns the variable that the value at path stands for as a
// whole, in any of OpenClaw's spellings.
func WholeReference(path jsondoc.Path, v *jsondoc.Value) (name string, ok bool) {
	if IsSecretRef(v) {
		return v.At("id").Text(), v.At("source").Text() == "env"
	}
	text := strings.TrimSpace(v.Text())
	if names := substitutedNames(text); len(names) == 1 && text == "${"+names[0]+"}" {
		return names[0], true
	}
	name, ok = strings.CutPrefix(text, "$")
	return name, ok && isSecretID(name) && IsCredentialSlot(path)
}

// Substitute replaces each ${NAME} that OpenClaw would expand in text.
func Substitute(text string, replace func(name string) string) string {
	return substitution.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match
		}
		return replace(match[len("${") : len(match)-len("}")])
	})
}

// CanBind reports whether a Secret can be bound to the variable, and referred to.
func CanBind(name string) bool { return isSecretID(name) && !IsReserved(name) }
