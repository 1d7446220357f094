package syntax

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"berth/internal/jsondoc"
)

const (
	indentStep = "  "
	// maxSimpleKey is YAML's limit on a key that has no ? before it.
	maxSimpleKey = 1000
)

// JSON lays out documents as one indented list.
func JSON(documents []json.RawMessage) (string, error) {
	list, err := json.Marshal(documents)
	if err != nil {
		return "", err
	}
	text := jsontext.Value(list)
	err = text.Indent(jsontext.WithIndent(indentStep), jsontext.PreserveRawStrings(false))
	return escapeHidden(string(text)) + "\n", err
}

// YAML lays out documents for reading and for line-by-line diffs. The library's
// writer would put a whole Markdown file on one line because of an emoji or a
// trailing space, and could change its bytes from one release to the next.
func YAML(documents []json.RawMessage) (string, error) {
	var w writer
	for i, document := range documents {
		doc, err := jsondoc.Parse(string(document))
		if err != nil {
			return "", err
		}
		if i > 0 {
			w.WriteString("---\n")
		}
		w.children(doc.Root(), "")
	}
	return w.String(), nil
}

type writer struct{ strings.Builder }

// children writes each member or item on a line. The first line has its indent already.
func (w *writer) children(parent *jsondoc.Value, indent string) {
	inner := indent + indentStep
	for i, child := range parent.Children() {
		if i > 0 {
			w.WriteString(indent)
		}
		nested := len(child.Children()) > 0
		switch key := inline(child.Key()); {
		case parent.Kind() == jsondoc.Array:
			w.WriteString("- ")
		case len(key) > maxSimpleKey:
			w.WriteString("? " + key + "\n" + indent + ": ")
		case nested:
			w.WriteString(key + ":\n" + inner)
		default:
			w.WriteString(key + ": ")
		}
		if nested {
			w.children(child, inner)
		} else {
			w.leaf(child, inner)
		}
	}
}

func (w *writer) leaf(v *jsondoc.Value, indent string) {
	switch text := v.Text(); {
	case v.Kind() != jsondoc.String:
		w.WriteString(string(v.JSON()) + "\n")
	case !fitsBlock(text):
		w.WriteString(inline(text) + "\n")
	default:
		body, endsLine := strings.CutSuffix(text, "\n")
		if endsLine {
			w.WriteString("|\n")
		} else {
			w.WriteString("|-\n")
		}
		for line := range strings.SplitSeq(body, "\n") {
			if line != "" {
				w.WriteString(indent + line)
			}
			w.WriteString("\n")
		}
	}
}

// fitsBlock is false of text whose blank start or end an editor would tidy away.
func fitsBlock(text string) bool {
	body := strings.TrimSpace(text)
	return body != "" && body == strings.TrimSuffix(text, "\n") && strings.Contains(text, "\n") && !strings.ContainsFunc(text, isHidden)
}

var (
	plainText = regexp.MustCompile(`^\pL[\pL\pM\pN_./@+()-]*((:| |, |'|\?|=|&)[\pL\pM\pN_./@+()-]+)*$`)
	// keyword is what any version of YAML takes for something other than text.
	keyword = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// inline leaves out quotes only where no reader could mistake the text. A JSON string is YAML too.
func inline(text string) string {
	if plainText.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	quoted, _ := jsontext.AppendQuote(nil, text) // It came from JSON, so it is Unicode.
	return escapeHidden(string(quoted))
}

// isHidden is true of what YAML forbids or takes for a line end, or what would steer a terminal.
func isHidden(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF')
}

func escapeHidden(quoted string) string {
	var escaped strings.Builder
	for _, r := range quoted {
		if isHidden(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
