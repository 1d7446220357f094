// Package fault defines the errors that Berth shows to people and programs.
//
// A fault has a stable code, a sentence that is safe to display, and the
// fields that it concerns. Any other error is a defect or an outage: it is
// logged and reported as a general failure, so its text never reaches a user.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Code is the part of a fault that programs may depend on.
type Code string

// The codes of the API's error envelope.
const (
	InvalidRequest        Code = "INVALID_REQUEST"
	Unauthenticated       Code = "UNAUTHENTICATED"
	Forbidden             Code = "FORBIDDEN"
	NotFound              Code = "NOT_FOUND"
	ResourceConflict      Code = "RESOURCE_CONFLICT"
	AgentDeleting         Code = "AGENT_DELETING"
	AgentNotManaged       Code = "AGENT_NOT_MANAGED"
	AgentNotImported      Code = "AGENT_NOT_IMPORTED"
	NamespaceNotEmpty     Code = "NAMESPACE_NOT_EMPTY"
	PayloadTooLarge       Code = "PAYLOAD_TOO_LARGE"
	UnsupportedMediaType  Code = "UNSUPPORTED_MEDIA_TYPE"
	RateLimited           Code = "RATE_LIMITED"
	Internal              Code = "INTERNAL_ERROR"
	DependencyUnavailable Code = "DEPENDENCY_UNAVAILABLE"

	RepositoryOptionsUnavailable Code = "REPOSITORY_OPTIONS_UNAVAILABLE"
)

// Detail is one problem with one field. Path is a JSON pointer into the
// operation's input; it is empty when no single field is at fault.
type Detail struct {
	Path    string `json:"path"`
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Error is a refusal or failure that may be shown as it is.
type Error struct {
	Code    Code     `json:"code"`
	Message string   `json:"message"`
	Details []Detail `json:"details"`

	cause error
}

// New returns a fault that concerns no particular field.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Details: []Detail{}}
}

// At returns a fault that concerns the field at the JSON pointer path.
func At(code Code, path, format string, args ...any) *Error {
	message := fmt.Sprintf(format, args...)
	return &Error{Code: code, Message: message, Details: []Detail{{path, code, message}}}
}

// Invalid reports bad input at path. The message should name the fix.
func Invalid(path, format string, args ...any) *Error {
	return At(InvalidRequest, path, format, args...)
}

// Because records the underlying error for the log and for [errors.Is].
func (e *Error) Because(cause error) *Error {
	e.cause = cause
	return e
}

func (e *Error) Error() string {
	if e.cause != nil {
		return e.Message + ": " + e.cause.Error()
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.cause }

// Problems lists what is wrong, with at least one entry.
func (e *Error) Problems() []Detail {
	if len(e.Details) == 0 {
		return []Detail{{Code: e.Code, Message: e.Message}}
	}
	return e.Details
}

// From returns the fault in err's chain, or a general failure that hides err.
// It returns nil for nil.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return New(Internal, "Something went wrong in Berth. Try again, or give an administrator the request ID").Because(err)
}

// Is reports whether err is shown with the given code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

// Ignore returns nil if err has one of the given codes, and err otherwise.
func Ignore(err error, codes ...Code) error {
	if err != nil && slices.Contains(codes, From(err).Code) {
		return nil
	}
	return err
}

// Join reports several checks at once: the first failure's code and message,
// and every failure's problems. An internal error is returned by itself,
// since the list would be incomplete. Join returns nil if all passed.
func Join(errs ...error) error {
	var joined *Error
	for _, err := range errs {
		if err == nil {
			continue
		}
		next := From(err)
		if next.Code == Internal {
			return err
		}
		if joined == nil {
			joined = &Error{Code: next.Code, Message: next.Message, cause: next.cause}
		}
		joined.Details = append(joined.Details, next.Problems()...)
	}
	if joined == nil {
		return nil
	}
	return joined
}

// Under moves err's problems beneath prefix, for input that one operation
// hands to another as part of its own.
func Under(prefix string, err error) error {
	return Move(err, func(path string) string { return prefix + path })
}

// Move gives each of err's problems the path that to returns for its own, and
// lists once those that are then alike. Other errors pass through.
func Move(err error, to func(path string) string) error {
	known, ok := errors.AsType[*Error](err)
	if !ok || known.Code == Internal {
		return err
	}
	moved := &Error{Code: known.Code, Message: known.Message, cause: known.cause}
	for _, detail := range known.Problems() {
		if detail.Path = to(detail.Path); !slices.Contains(moved.Details, detail) {
			moved.Details = append(moved.Details, detail)
		}
	}
	return moved
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer builds a JSON pointer from keys that may hold any character.
func Pointer(keys ...string) string {
	var pointer strings.Builder
	for _, key := range keys {
		pointer.WriteString("/" + pointerEscaper.Replace(key))
	}
	return pointer.String()
}
