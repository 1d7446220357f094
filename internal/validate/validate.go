// Package validate checks the `validate` tags of an operation's input and words
// the results for people. A field's `label` tag is its name in a message, and
// its `json` tag gives its path.
package validate

import (
	"errors"
	"reflect"
	"strings"
	"sync"

	"github.com/go-playground/validator/v10"

	"berth/internal/fault"
)

var checker = sync.OnceValue(func() *validator.Validate {
	return validator.New(validator.WithRequiredStructEnabled())
})

// Struct reports every broken tag of a struct whose fields are not nested.
func Struct(input any) error {
	err := checker().Struct(input)
	broken, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return err
	}
	problems := make([]error, len(broken))
	for i, rule := range broken {
		field, _ := reflect.TypeOf(input).FieldByName(rule.StructField())
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		problems[i] = fault.Invalid(fault.Pointer(name), "%s", explain(field.Tag.Get("label"), rule))
	}
	return fault.Join(problems...)
}

func explain(label string, rule validator.FieldError) string {
	switch rule.Tag() {
	case "required":
		return "Enter your " + strings.ToLower(label)
	case "email":
		return label + " must look like name@example.com"
	case "min":
		return label + " must be at least " + rule.Param() + " characters"
	case "max":
		return label + " must be " + rule.Param() + " characters or fewer"
	case "eq", "oneof":
		return label + " must be “" + strings.ReplaceAll(rule.Param(), " ", "” or “") + "”"
	default:
		return label + " must pass the check “" + rule.Tag() + "”"
	}
}
