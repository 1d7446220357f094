package preset

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/plaintext"
	"berth/internal/workspace"
)

const (
	maxVariables = 64
	// maxValue lets one variable be a whole workspace file.
	maxValue = workspace.MaxFileSize
)

var (
	variablesPath = jsondoc.Path{"variables"}
	variableName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
)

// Type says what a variable holds.
type Type string

// The types of variable.
const (
	String  Type = "string"
	Number  Type = "number"
	Boolean Type = "boolean"
	// Password stands for the model credential, whose value a template never sees.
	Password Type = "password"
)

var valueKinds = map[Type]jsondoc.Kind{String: jsondoc.String, Number: jsondoc.Number, Boolean: jsondoc.Bool}

// Variable is something that a Preset asks for.
type Variable struct {
	Name        string `json:"-"`
	Type        Type   `json:"type"`
	Description string `json:"description,omitempty"`
	// Default is nil for a variable that is required.
	Default json.RawMessage `json:"default,omitzero" required:"false"`
}

// Variables are in their author's order. In JSON they are an object, by name.
type Variables []Variable

// MarshalJSON keeps the order, which a map would lose.
func (vs Variables) MarshalJSON() ([]byte, error) {
	members := make([]string, len(vs))
	for i, v := range vs {
		definition, err := encode(v)
		if err != nil {
			return nil, err
		}
		members[i] = string(quote(v.Name)) + ":" + string(definition)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// UnmarshalJSON reverses [Variables.MarshalJSON].
func (vs *Variables) UnmarshalJSON(text []byte) error {
	doc, err := jsondoc.Parse(string(text))
	if err == nil {
		*vs, err = readVariables(doc.Root())
	}
	return err
}

func (vs Variables) find(name string) (Variable, bool) {
	if i := slices.IndexFunc(vs, func(v Variable) bool { return v.Name == name }); i >= 0 {
		return vs[i], true
	}
	return Variable{}, false
}

func readVariables(object *jsondoc.Value) (vs Variables, _ error) {
	switch kind := object.Kind(); {
	case kind != jsondoc.Object && kind != jsondoc.Missing && kind != jsondoc.Null:
		return nil, jsondoc.Mismatch(variablesPath, jsondoc.Object)
	case len(object.Children()) > maxVariables:
		return nil, refuseAt(variablesPath, "A template must have %d variables or fewer", maxVariables)
	}
	var problems []error
	for _, member := range object.Children() {
		v, err := readVariable(member)
		vs, problems = append(vs, v), append(problems, err)
	}
	return vs, fault.Join(problems...)
}

func readVariable(member *jsondoc.Value) (v Variable, _ error) {
	path := variablesPath.To(member.Key())
	if err := decode(path, member.JSON(), &v); err != nil {
		return v, err
	}
	v.Name = member.Key()
	kind, takesValue := valueKinds[v.Type]
	switch fallback := member.At("default"); {
	case !variableName.MatchString(v.Name):
		return v, refuseAt(path, "Rename %s. A variable's name is up to 64 letters, digits and underscores, and does not start with a digit", path)
	case !takesValue && v.Type != Password:
		return v, refuseAt(path.To("type"), "Set %s to %q, %q, %q or %q", path.To("type"), String, Number, Boolean, Password)
	case fallback != nil && v.Type == Password:
		return v, refuseAt(path.To("default"), "Remove %s. A password has no default, since everyone who can use a Preset can read it", path.To("default"))
	case fallback != nil && fallback.Kind() != kind:
		return v, jsondoc.Mismatch(path.To("default"), kind)
	case len(fallback.Text()) > maxValue:
		return v, refuseAt(path.To("default"), "%s must be %d KiB or smaller", path.To("default"), maxValue>>10)
	}
	return v, checkDescription(path.To("description").Pointer(), path.To("description").String(), v.Description)
}

// value returns the variable's value as JSON, from what was typed or else its default.
func (v Variable) value(inputs map[string]string) (json.RawMessage, error) {
	path := variablesPath.To(v.Name)
	typed, given := inputs[v.Name]
	text := plaintext.Normalize(typed)
	switch {
	case !given && v.Default != nil:
		return v.Default, nil
	case !given:
		return nil, refuseAt(path, "Enter a value for %s", v.Name)
	case len(text) > maxValue:
		return nil, refuseAt(path, "The value of %s must be %d KiB or smaller", v.Name, maxValue>>10)
	case !utf8.ValidString(text):
		return nil, refuseAt(path, "The value of %s must be UTF-8 text. Type it again", v.Name)
	case v.Type == String:
		return quote(text), nil
	}
	if doc, err := jsondoc.Parse(strings.ToLower(text)); err == nil && doc.Root().Kind() == valueKinds[v.Type] {
		return doc.JSON(), nil
	}
	if v.Type == Number {
		return nil, refuseAt(path, "Enter a number for %s, such as 3 or 0.5", v.Name)
	}
	return nil, refuseAt(path, "Choose true or false for %s", v.Name)
}
