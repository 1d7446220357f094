package openclaw

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"berth/internal/harness/internal/talk"
)

// problem is one thing to correct in a Configuration. Its words come from the
// schema and never from the value, which may be a secret in the wrong place.
type problem struct {
	path []string
	// allowed lists what the value may be, when the fix is to pick one.
	allowed []string
	// literal is set when allowed holds exact values rather than types.
	literal bool
	// complaint follows the key's name, when allowed is empty.
	complaint string
}

// problemsIn flattens a validation failure.
func problemsIn(failure *jsonschema.ValidationError) []problem {
	at := failure.InstanceLocation
	switch failed := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		return slices.Concat(problemsOfEach(failure.Causes)...)
	case *kind.AnyOf, *kind.OneOf:
		return likeliest(problemsOfEach(failure.Causes), len(at))
	case *kind.AdditionalProperties:
		return aboutKeys(at, "is not a setting that OpenClaw knows. Correct its spelling or remove it", failed.Properties...)
	case *kind.Required:
		return aboutKeys(at, "is missing. Add it", failed.Missing...)
	case *kind.PropertyNames:
		return aboutKeys(at, "has a name that "+complaint(failure.Causes[0].ErrorKind), failed.Property)
	case *kind.Type:
		return []problem{{path: at, allowed: typeNames(failed.Want)}}
	}
	if decidedAtStart(failure.ErrorKind) {
		return nil
	}
	switch failed := failure.ErrorKind.(type) {
	case *kind.Enum:
		return []problem{{path: at, allowed: literals(failed.Want...), literal: true}}
	case *kind.Const:
		return []problem{{path: at, allowed: literals(failed.Want), literal: true}}
	default:
		return []problem{{path: at, complaint: complaint(failed)}}
	}
}

func problemsOfEach(failures []*jsonschema.ValidationError) [][]problem {
	each := make([][]problem, len(failures))
	for i, failure := range failures {
		each[i] = problemsIn(failure)
	}
	return each
}

func aboutKeys(parent []string, complaint string, keys ...string) []problem {
	problems := make([]problem, len(keys))
	for i, key := range keys {
		problems[i] = problem{path: slices.Concat(parent, []string{key}), complaint: complaint}
	}
	return problems
}

// complaint words a failed check of one value.
func complaint(failed jsonschema.ErrorKind) string {
	switch failed := failed.(type) {
	case *kind.Minimum:
		return "must be at least " + decimal(failed.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(failed.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(failed.Want)
	case *kind.MinLength:
		return "must have at least " + count(failed.Want, "character")
	case *kind.MaxLength:
		return "must have at most " + count(failed.Want, "character")
	case *kind.MinItems:
		return "must have at least " + count(failed.Want, "item")
	case *kind.MaxItems:
		return "must have at most " + count(failed.Want, "item")
	case *kind.MinProperties:
		return "must have at least " + count(failed.Want, "key")
	case *kind.MaxProperties:
		return "must have at most " + count(failed.Want, "key")
	case *kind.UniqueItems:
		return "must not list an item twice"
	case *kind.Pattern:
		return "must match the pattern " + failed.Want
	case *kind.Format:
		if failed.Want == "uri" {
			return "must be a full URL, such as https://example.com"
		}
		return "must be in " + failed.Want + " format"
	default:
		return "is not allowed in this form. Remove it, or see OpenClaw's configuration reference"
	}
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func typeNames(types []string) []string {
	var names []string
	for _, name := range types {
		switch name {
		case "boolean":
			names = append(names, "true", "false")
		case "integer":
			names = append(names, "a whole number")
		case "array", "object":
			names = append(names, "an "+name)
		case "null":
			names = append(names, name)
		default:
			names = append(names, "a "+name)
		}
	}
	return names
}

func literals(values ...any) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		encoded, _ := json.Marshal(value) // It was decoded from JSON.
		texts[i] = string(encoded)
	}
	return texts
}

// sentence names the key as people write it, and the fix.
func (p problem) sentence() string {
	key := talk.Clip(strings.Join(p.path, "."), talk.MaxLabelBytes)
	switch last := len(p.allowed) - 1; {
	case last < 0:
		return key + " " + p.complaint
	case last == 0:
		return key + " must be " + p.allowed[0]
	default:
		return key + " must be " + strings.Join(p.allowed[:last], ", ") + " or " + p.allowed[last]
	}
}
