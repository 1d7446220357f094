package legacy

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

const variablesFile = ".env"

// assignment reads one variable as OpenClaw does. Go's libraries for this format
// expand a $ in a value, which would change a key, and quote values in their errors.
var assignment = regexp.MustCompile(
	`\A[ \t]*(?:export[ \t]+)?([\w.-]+)(?:[ \t]*=|:[ \t])[ \t]*` +
		"(?:'([^']*)'|\"((?:\\\\\"|[^\"])*)\"|`([^`]*)`|([^#\n]*))" +
		`[ \t]*(?:#.*)?(?:\n|\z)`)

var escapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r")

func (r *reader) variables() (map[string]string, error) {
	variables := map[string]string{}
	text, err := r.text(variablesFile)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			r.note(variablesFile, whyUnread(err))
		}
		return variables, nil
	}
	for rest, number := text, 1; rest != ""; {
		line, _, _ := strings.Cut(rest, "\n")
		read := rest[:min(len(line)+1, len(rest))]
		if match := assignment.FindStringSubmatch(rest); match != nil {
			read, variables[match[1]] = match[0], match[2]+escapes.Replace(match[3])+match[4]+strings.TrimSpace(match[5])
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			r.note(fmt.Sprintf("%s, line %d", variablesFile, number), "It is not in the form NAME=value")
		}
		if !isText(read) {
			return nil, fault.Invalid("", "%s, line %d: this is not UTF-8 text. Save it as UTF-8", variablesFile, number)
		}
		rest, number = rest[len(read):], number+strings.Count(read, "\n")
	}
	r.used[variablesFile] = text
	return variables, nil
}

func (r *reader) secretFiles(settings *jsondoc.Value) map[string]string {
	const most = 8
	texts := map[string]string{}
	for _, provider := range settings.At("secrets", "providers").Children() {
		name, inside := r.locate(provider.At("path").Text(), ".")
		if !inside || provider.At("source").Text() != "file" || len(texts) == most {
			continue
		}
		// Whatever refers to a file that cannot be read is reported in its own place.
		if text, err := r.text(name); err == nil && isText(text) {
			texts[provider.Key()], r.used[name] = text, text
		}
	}
	return texts
}

// FromFile returns what a {source: "file"} reference stands for, if that file is in the home.
func (c Contents) FromFile(reference *jsondoc.Value) string {
	text, id := c.secretFiles[reference.At("provider").Text()], reference.At("id").Text()
	if id == "value" {
		return text
	}
	doc, err := jsondoc.ParseFlawed(text)
	if err != nil {
		return ""
	}
	found := doc.Root()
	for step := range jsontext.Pointer(id).Tokens() {
		found = found.At(step)
	}
	return found.Text()
}
