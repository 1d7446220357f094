package preset

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

// maxProblems keeps the refusal of a generated template readable.
const maxProblems = 20

// token matches a use of a variable, with the backslashes before it. Those
// pair up, and one that is left over escapes the token.
var token = regexp.MustCompile(`(\\*)(\{\{\s*vars\.([^\s{}]*)\s*\}\})`)

// escape returns the template text that renders as text.
func escape(text string) string { return token.ReplaceAllString(text, `${1}${1}\${2}`) }

func quote(text string) json.RawMessage {
	// The only error is for bytes that are not UTF-8, and those are replaced.
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}

// rewriter copies a document as compact JSON, with new keys and strings.
type rewriter struct {
	key   func(path jsondoc.Path, text string) string
	value func(path jsondoc.Path, text string) json.RawMessage
}

func (r rewriter) appendValue(out []byte, path jsondoc.Path, v *jsondoc.Value) []byte {
	switch v.Kind() {
	case jsondoc.Object:
		return append(r.appendChildren(append(out, '{'), path, v), '}')
	case jsondoc.Array:
		return append(r.appendChildren(append(out, '['), path, v), ']')
	case jsondoc.String:
		return append(out, r.value(path, v.Text())...)
	default:
		return append(out, v.JSON()...)
	}
}

func (r rewriter) appendChildren(out []byte, path jsondoc.Path, v *jsondoc.Value) []byte {
	for i, child := range v.Children() {
		if i > 0 {
			out = append(out, ',')
		}
		if v.Kind() == jsondoc.Array {
			out = r.appendValue(out, path.To(strconv.Itoa(i)), child)
			continue
		}
		at := path.To(child.Key())
		out = r.appendValue(append(append(out, quote(r.key(at, child.Key()))...), ':'), at, child)
	}
	return out
}

// filler puts values in the place of tokens.
type filler struct {
	variables Variables
	values    map[string]json.RawMessage

	// password is the variable that was found as the model credential.
	password string
	// added counts the bytes put in, since a few tokens can ask for gigabytes.
	added    int
	problems []error
}

// fill returns the part of a template at key, filled in.
func (f *filler) fill(key string, part json.RawMessage) json.RawMessage {
	if part == nil {
		return nil
	}
	path := jsondoc.Path{key}
	doc, err := jsondoc.Parse(string(part))
	if err == nil {
		// A value may have made two keys alike.
		doc, err = jsondoc.Parse(string(rewriter{f.text, f.value}.appendValue(nil, path, doc.Root())))
	}
	if err != nil {
		f.refuse(fault.Under(path.Pointer(), err))
		return nil
	}
	return doc.JSON()
}

// value fills in a string. A token that is all of it keeps its variable's type.
func (f *filler) value(path jsondoc.Path, text string) json.RawMessage {
	if match := token.FindStringSubmatch(text); match != nil && match[2] == text {
		switch v, known := f.variables.find(match[3]); {
		case v.Type == Password && slices.Equal(path, sourcePath):
			f.password = v.Name
			return json.RawMessage("null")
		case known && v.Type != Password:
			return f.take(path, v)
		}
	}
	return quote(f.text(path, text))
}

func (f *filler) text(path jsondoc.Path, text string) string {
	return token.ReplaceAllStringFunc(text, func(found string) string {
		match := token.FindStringSubmatch(found)
		backslashes := strings.Repeat(`\`, len(match[1])/2)
		if len(match[1])%2 == 1 {
			return backslashes + match[2]
		}
		return backslashes + f.stringOf(path, match[3])
	})
}

func (f *filler) stringOf(path jsondoc.Path, name string) (text string) {
	switch v, known := f.variables.find(name); {
	case !known:
		f.refuse(refuseAt(path, "%s uses the variable %.64q, which is not in variables. Add it there, or check the spelling", path, name))
	case v.Type == Password:
		f.refuse(refuseAt(path, "%s uses the password %s. A password can only be the whole of %s", path, name, sourcePath))
	case v.Type != String:
		f.refuse(refuseAt(path, "%s uses the %s %s as text. Make the token the whole value, or make the variable a string", path, v.Type, name))
	default:
		f.refuse(json.Unmarshal(f.take(path, v), &text))
	}
	return text
}

func (f *filler) take(path jsondoc.Path, v Variable) json.RawMessage {
	if f.added > maxSize {
		return quote("")
	}
	if f.added += len(f.values[v.Name]); f.added > maxSize {
		f.refuse(refuseAt(variablesPath.To(v.Name), "By %s the variables have added over %d MiB. Use a shorter value for %s", path, maxSize>>20, v.Name))
	}
	return f.values[v.Name]
}

func (f *filler) refuse(err error) {
	if err != nil && len(f.problems) < maxProblems {
		f.problems = append(f.problems, err)
	}
}
