package configuration

import (
	"encoding/json"
	"slices"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

// The limits on a Configuration's values.
const (
	// SizeLimit is the number of bytes that compact values must stay under.
	SizeLimit = 1 << 20
	// MaxDepth is the deepest nesting of objects and arrays.
	MaxDepth = 24
)

// maxReported keeps the refusal of a generated document readable.
const maxReported = 100

// Check applies every rule that needs neither the database nor the runtime to
// values and to the names of their Secret bindings. It reports all problems at
// once, under /values and /secretBindings. Values need not name a model.
func Check(values json.RawMessage, bound []string) error {
	return fault.Join(checkValues(values, bound), checkBindingNames(bound))
}

func checkValues(values json.RawMessage, bound []string) error {
	if len(values) > jsondoc.MaxSize {
		return tooLarge()
	}
	doc, err := asDocument(jsondoc.ParseFlawed(string(values)))
	if err != nil {
		return err
	}
	if len(doc.JSON()) >= SizeLimit {
		return tooLarge()
	}

	problems := []error{fault.Under(valuesPointer, doc.source.Flaws())}
	if problems[0] == nil && !json.Valid(values) {
		problems[0] = refuseAt(nil, "The Configuration must be sent as strict JSON, with no comments and with double quotes")
	}
	survey := doc.Survey()
	problems = append(problems, survey.problems...)
	for _, literal := range survey.Literals {
		problems = append(problems, refuseAt(literal, "%s holds a credential. Move it into a Secret, or remove it", literal))
	}
	for _, reference := range survey.References {
		if !slices.Contains(bound, reference.Name) {
			problems = append(problems, refuseAt(reference.Path,
				"%s refers to %s, which has no Secret. Bind a Secret to that name, or remove the reference", reference.Path, reference.Name))
		}
	}
	return fault.Join(problems[:min(len(problems), maxReported)]...)
}

func tooLarge() error {
	return refuseAt(nil, "The Configuration must be smaller than %d MiB", SizeLimit>>20)
}

func isTooDeep(path jsondoc.Path, v *jsondoc.Value) bool {
	return len(path) >= MaxDepth && (v.Kind() == jsondoc.Object || v.Kind() == jsondoc.Array)
}
