package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

// maxMarks bounds the punctuation in a file, and so the memory that the parser's tree takes.
const maxMarks = 2 * jsondoc.MaxValues

func (r *Reader) readYAML(file, text string) (documents []Document, _ error) {
	marks := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- ", "? "} {
		marks += strings.Count(text, mark)
	}
	if marks > maxMarks {
		return nil, fault.New(fault.PayloadTooLarge, "%s: A file must hold %d values or fewer, at most %d levels deep", file, jsondoc.MaxValues, jsondoc.MaxDepth)
	}
	roots, err := parseYAML(text)
	if err != nil {
		return nil, explainYAML(file, text, err)
	}
	for _, root := range roots {
		e := expansion{Reader: r, file: file}
		if err := e.value(root, 0); err != nil {
			return nil, err
		}
		documents = append(documents, Document{JSON: e.json, file: file, line: func(steps jsondoc.Path) int { return lineIn(root, steps) }})
	}
	return documents, nil
}

// parseYAML leaves aliases as they are, so it costs no more than the text is long.
func parseYAML(text string) (roots []*yaml.Node, _ error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		switch root := document.Content[0]; {
		case root.Kind == yaml.SequenceNode:
			roots = append(roots, root.Content...)
		case root.ShortTag() != "!!null":
			roots = append(roots, root)
		}
	}
}

var parserMessage = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

// advice is by the start of what the parser says.
var advice = map[string]string{
	"found character that cannot start":  "Indent with spaces, not tabs, and put quotes around text that starts with a symbol",
	"found a tab character":              "Indent with spaces, not tabs",
	"mapping values are not allowed":     "Check the indentation, and put quotes around text that holds a colon",
	"did not find expected key":          "Check the indentation and the quotes",
	"did not find expected '-'":          "Check the indentation",
	"could not find expected ':'":        "Put a colon and a space after the key",
	"did not find expected ','":          "Close the bracket, or add a comma",
	"found unexpected end of stream":     "Close the quotes",
	"found unknown escape character":     "Double the backslash, or use single quotes",
	"control characters are not allowed": "Remove the invisible character",
	"exceeded max depth":                 fmt.Sprintf("A document can be %d levels deep at most", jsondoc.MaxDepth),
}

// explainYAML finds the first line at which the text fails as it does. The parser
// names no line for some faults, and for others the start of the enclosing block.
func explainYAML(file, text string, err error) error {
	hint, cause := causeOf(err)
	var ends []int
	for line := range strings.Lines(text) {
		ends = append(ends, len(line))
		if last := len(ends) - 1; last > 0 {
			ends[last] += ends[last-1]
		}
	}
	first := min(max(hint, 1), len(ends)) - 1
	line := first + 1 + sort.Search(len(ends)-first-1, func(i int) bool {
		_, err := parseYAML(text[:ends[first+i]])
		_, same := causeOf(err)
		return same == cause
	})
	// Text copied from a web page has these, and they often show only on the next line.
	for i, suspect := range strings.Split(text, "\n")[max(line-2, 0):line] {
		if strings.Contains(suspect, ":\u00a0") || strings.HasPrefix(strings.TrimLeft(suspect, " -"), "\u00a0") {
			return fault.Invalid("", "%s: This line has a no-break space. Type an ordinary space in its place", at(file, max(line-1, 1)+i))
		}
	}
	if strings.HasPrefix(cause, "unknown anchor") {
		return fault.Invalid("", "%s: No anchor above has this alias's name. Put quotes around text that starts with *", at(file, line))
	}
	for start, fix := range advice {
		if strings.HasPrefix(cause, start) {
			return fault.Invalid("", "%s: This is not YAML (%s). %s", at(file, line), cause, fix)
		}
	}
	return fault.Invalid("", "%s: This is not YAML (%s)", at(file, line), cause)
}

func causeOf(err error) (line int, cause string) {
	if err == nil {
		return 0, ""
	}
	parts := parserMessage.FindStringSubmatch(err.Error())
	if parts == nil {
		return 0, err.Error()
	}
	line, _ = strconv.Atoi(cmp.Or(parts[1], "0"))
	return line, parts[2]
}

// lineIn is for a node that has been expanded once, and so is known to end.
func lineIn(node *yaml.Node, steps jsondoc.Path) int {
	line := node.Line
	for _, step := range steps {
		node = resolved(node)
		var next, label *yaml.Node
		if i, err := strconv.Atoi(step); node.Kind == yaml.SequenceNode && err == nil && i >= 0 && i < len(node.Content) {
			next, label = node.Content[i], node.Content[i]
		} else if node.Kind == yaml.MappingNode {
			members, _ := (&expansion{Reader: new(Reader)}).members(node, 0)
			for _, m := range members {
				if m.name == step {
					next, label = m.value, m.key
				}
			}
		}
		if next == nil {
			break
		}
		node, line = next, label.Line
	}
	return line
}
