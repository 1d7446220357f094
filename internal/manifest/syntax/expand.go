package syntax

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$`)

// expansion turns a YAML node into JSON. Every value that an alias or a merge
// brings in is paid for again, so a small file cannot become a large one.
type expansion struct {
	*Reader
	file string
	json []byte
}

// member is one key of a mapping.
type member struct {
	name       string
	key, value *yaml.Node
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (e *expansion) value(written *yaml.Node, depth int) error {
	node := resolved(written)
	if err := e.enter(written, depth); err != nil {
		return err
	}
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.ScalarNode:
		return e.scalar(node)
	case tag == "!!map":
		return e.object(node, depth)
	case tag == "!!seq":
		return e.array(node, depth)
	}
	return e.unknownTag(node)
}

func (e *expansion) enter(node *yaml.Node, depth int) error {
	if depth > jsondoc.MaxDepth {
		return e.refuse(node, "A document can be %d levels deep at most, and an alias must not be inside its own anchor", jsondoc.MaxDepth)
	}
	if problem := e.spend(len(resolved(node).Value)); problem != "" {
		return fault.New(fault.PayloadTooLarge, "%s: %s", at(e.file, node.Line), problem)
	}
	return nil
}

// scalar refuses a number that JSON spells otherwise, since 010 is eight to one
// reader and ten to another, and to its author probably text.
func (e *expansion) scalar(node *yaml.Node) (err error) {
	switch tag := node.ShortTag(); {
	case jsonNumber.MatchString(node.Value) && (node.Style == 0 || tag == "!!int" || tag == "!!float"):
		e.json = append(e.json, node.Value...)
	case tag == "!!int" || tag == "!!float":
		return e.refuse(node, "Write this number in plain decimal digits, as in 10 or 0.5. If it is text, put it in quotes")
	case tag == "!!null":
		e.json = append(e.json, "null"...)
	case tag == "!!bool" && (strings.EqualFold(node.Value, "true") || strings.EqualFold(node.Value, "false")):
		e.json = append(e.json, strings.ToLower(node.Value)...)
	case tag == "!!str" || tag == "!!timestamp" || tag == "!!merge":
		return e.quote(node, node.Value)
	default:
		return e.unknownTag(node)
	}
	return nil
}

func (e *expansion) quote(node *yaml.Node, text string) (err error) {
	if e.json, err = jsontext.AppendQuote(e.json, text); err != nil {
		return e.refuse(node, "This text is not Unicode. Type it again")
	}
	return nil
}

func (e *expansion) array(node *yaml.Node, depth int) error {
	e.json = append(e.json, '[')
	for i, item := range node.Content {
		e.separate(i)
		if err := e.value(item, depth+1); err != nil {
			return err
		}
	}
	e.json = append(e.json, ']')
	return nil
}

func (e *expansion) object(node *yaml.Node, depth int) error {
	members, err := e.members(node, depth)
	if err != nil {
		return err
	}
	e.json = append(e.json, '{')
	for i, m := range members {
		e.separate(i)
		if err := e.quote(m.key, m.name); err != nil {
			return err
		}
		e.json = append(e.json, ':')
		if err := e.value(m.value, depth+1); err != nil {
			return err
		}
	}
	e.json = append(e.json, '}')
	return nil
}

func (e *expansion) separate(index int) {
	if index > 0 {
		e.json = append(e.json, ',')
	}
}

// members lists a mapping's keys as if the merged ones were written where << is.
// One that the mapping sets itself keeps that place, and takes the mapping's value.
func (e *expansion) members(node *yaml.Node, depth int) (members []member, _ error) {
	places, ownLines := map[string]int{}, map[string]int{}
	add := func(m member, overrides bool) {
		if place, known := places[m.name]; !known {
			places[m.name], members = len(members), append(members, m)
		} else if overrides {
			members[place] = m
		}
	}
	for i := 0; i < len(node.Content); i += 2 {
		m := member{resolved(node.Content[i]).Value, node.Content[i], node.Content[i+1]}
		if err := e.checkKey(m, ownLines, depth); err != nil {
			return nil, err
		}
		if m.key.ShortTag() != "!!merge" {
			ownLines[m.name] = m.key.Line
			add(m, true)
			continue
		}
		merged, err := e.merged(m.value, depth+1)
		if err != nil {
			return nil, err
		}
		for _, m := range merged {
			add(m, false)
		}
	}
	return members, nil
}

func (e *expansion) checkKey(m member, earlier map[string]int, depth int) error {
	if resolved(m.key).Kind != yaml.ScalarNode {
		return e.refuse(m.key, "A key must be text. Put quotes around text that starts with a bracket")
	}
	if line, repeated := earlier[m.name]; repeated && m.key.ShortTag() != "!!merge" {
		return e.refuse(m.key, "This key is also on line %d. Keep only one, or put --- between two documents", line)
	}
	return e.enter(m.key, depth)
}

// merged returns the members of the mapping, or mappings, that follow <<.
func (e *expansion) merged(written *yaml.Node, depth int) (members []member, _ error) {
	if err := e.enter(written, depth); err != nil {
		return nil, err
	}
	switch node := resolved(written); node.Kind {
	case yaml.MappingNode:
		return e.members(node, depth)
	case yaml.SequenceNode:
		for _, item := range node.Content {
			more, err := e.merged(item, depth+1)
			if err != nil {
				return nil, err
			}
			members = append(members, more...)
		}
		return members, nil
	default:
		return nil, e.refuse(written, "Follow << with the alias of a mapping, as in <<: *defaults")
	}
}

func (e *expansion) unknownTag(node *yaml.Node) error {
	return e.refuse(node, "Berth reads no YAML tags. Remove this one, or put quotes around text that starts with !")
}

func (e *expansion) refuse(node *yaml.Node, format string, args ...any) error {
	return fault.Invalid("", "%s: "+format, append([]any{at(e.file, node.Line)}, args...)...)
}
