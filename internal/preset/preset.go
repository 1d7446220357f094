// Package preset keeps the templates that fill in the Create Agent form.
//
// A [Template] is a JSON document with typed variables. Rendering is pure, and
// walks the parsed document once, so a value is never read as JSON or as another
// token. A template holds no credential, and neither it nor what it renders gives
// any right: the form's own writes check each Secret and plugin that it names.
//
// The database gives each new Namespace its standard Presets.
package preset

import (
	"encoding/json"
	"time"
	"unicode/utf8"

	"berth/internal/fault"
	"berth/internal/naming"
)

const maxDescription = 500

// Preset is a named template.
type Preset struct {
	ID          string   `json:"id"`
	NamespaceID string   `json:"namespaceId"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Template    Template `json:"template"`
	// Generation counts its edits, from 1.
	Generation int       `json:"generation"`
	CreatedAt  time.Time `json:"createdAt"`
}

// Input is a new Preset. Template is the text of a [Template], in JSON or JSON5.
type Input struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Template    json.RawMessage `json:"template"`
}

// Patch replaces the parts that are not nil, if nobody else has since
// ExpectedGeneration was read.
type Patch struct {
	ExpectedGeneration int              `json:"expectedGeneration"`
	Name               *string          `json:"name,omitempty"`
	Description        *string          `json:"description,omitempty"`
	Template           *json.RawMessage `json:"template,omitempty"`
}

// accept returns the template to store for input that passes every check.
func (in Input) accept(namespaceID string) (string, error) {
	template, err := ParseTemplate(string(in.Template))
	if err == nil {
		err = template.check(namespaceID)
	}
	err = fault.Join(
		naming.Check("Preset name", in.Name),
		checkDescription("/description", "Description", in.Description),
		fault.Under("/template", err),
	)
	if err != nil {
		return "", err
	}
	text, err := encode(template)
	return string(text), err
}

func checkDescription(path, label, text string) error {
	if utf8.RuneCountInString(text) > maxDescription {
		return fault.Invalid(path, "%s must be %d characters or fewer", label, maxDescription)
	}
	return nil
}
