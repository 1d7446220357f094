package provider

import (
	"fmt"

	"berth/internal/fault"
)

// Cause says which setting a [Failure] points at.
type Cause string

// The causes of a failed call.
const (
	// KeyRejected means that the key is wrong, or missing where one is needed.
	KeyRejected Cause = "key_rejected"
	// ModelUnknown means that the provider does not serve the model to this key.
	ModelUnknown Cause = "model_unknown"
	// AddressWrong means that something answered, but not the API.
	AddressWrong Cause = "address_wrong"
	// AddressRefused means that the guard did not let Berth connect.
	AddressRefused Cause = "address_refused"
	// Unavailable means that the call proved nothing: the settings may be right.
	Unavailable Cause = "unavailable"
)

// Failure is a call to a provider that did not succeed. It unwraps to a fault
// with the same message.
//
// Providers repeat keys in their errors, whole, cut short or encoded. So that
// none can leak, nothing that a provider sent is ever part of a Failure.
type Failure struct { //nolint:errname // reads as provider.Failure
	Cause   Cause
	Message string

	reason error
}

func (f *Failure) Error() string { return f.Message }

func (f *Failure) Unwrap() error {
	if f.Cause == Unavailable {
		return fault.New(fault.DependencyUnavailable, "%s", f.Message).Because(f.reason)
	}
	return fault.Invalid("", "%s", f.Message).Because(f.reason)
}

func fail(cause Cause, format string, args ...any) *Failure {
	return &Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// because records a sentinel error for [errors.Is].
func (f *Failure) because(reason error) *Failure {
	f.reason = reason
	return f
}
