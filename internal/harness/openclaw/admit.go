package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"berth/internal/fault"
)

// maxProblems keeps the answer to a wholly wrong Configuration readable.
const maxProblems = 20

// Admit checks values against the installed schema. The first call compiles
// the schema, which takes most of a second; admitting "{}" does that in advance.
func (h *Harness) Admit(_ context.Context, values json.RawMessage) error {
	config, err := decodeValues(values)
	if err != nil {
		return err
	}
	schema, err := h.schema()
	if err != nil {
		return err
	}
	if extreme := extremeNumbers(config, nil); len(extreme) > 0 {
		return refusal(extreme)
	}
	err = schema.Validate(config)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return refusal(append(problemsIn(failure), slackProblems(config)...))
	}
	return cmp.Or(err, refusal(slackProblems(config)))
}

// refusal reports problems in a stable order. It returns nil if there are none.
func refusal(problems []problem) error {
	if len(problems) == 0 {
		return nil
	}
	details := make([]fault.Detail, len(problems))
	for i, p := range problems {
		details[i] = fault.Detail{Path: fault.Pointer(p.path...), Code: fault.InvalidRequest, Message: p.sentence()}
	}
	slices.SortFunc(details, func(a, b fault.Detail) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	details = slices.Compact(details)
	refused := fault.New(fault.InvalidRequest, "%s", details[0].Message)
	refused.Details = details[:min(len(details), maxProblems)]
	return refused
}

// hugeExponent matches a number far outside what JavaScript can hold.
var hugeExponent = regexp.MustCompile(`[eE][+-]?0*[1-9]\d{3}`)

// extremeNumbers finds what must not reach the validator: its arithmetic is
// exact, so a short number such as 1e-999999 would stall or crash it.
func extremeNumbers(value any, path []string) []problem {
	var found []problem
	switch value := value.(type) {
	case json.Number:
		if hugeExponent.MatchString(value.String()) {
			found = []problem{{path: slices.Clone(path), complaint: "must have an exponent nearer zero"}}
		}
	case []any:
		for i, item := range value {
			found = append(found, extremeNumbers(item, append(path, strconv.Itoa(i)))...)
		}
	case object:
		for key, item := range value {
			found = append(found, extremeNumbers(item, append(path, key))...)
		}
	}
	return found
}

// substitution matches the "${NAME}" that OpenClaw replaces with a variable.
var substitution = regexp.MustCompile(`(^|[^$])\$\{[A-Z_][A-Z0-9_]*\}`)

// decidedAtStart reports whether a failed check is about the text of a string
// that is not known until the Agent starts, because it names a variable.
func decidedAtStart(failed jsonschema.ErrorKind) bool {
	var got any
	switch failed := failed.(type) {
	case *kind.Pattern:
		got = failed.Got
	case *kind.Format:
		got = failed.Got
	case *kind.Enum:
		got = failed.Got
	case *kind.Const:
		got = failed.Got
	}
	text, _ := got.(string)
	return substitution.MatchString(text)
}
