package api

import (
	"errors"
	"slices"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"berth/internal/fault"
	"berth/web/wire"
)

// failure is the error envelope as a [huma.StatusError].
type failure wire.Failure

func (f failure) Error() string { return f.Fault.Message }

func (f failure) GetStatus() int { return wire.Status(f.Fault.Code) }

// rewordHumaErrors replaces huma's refusals, which quote what was sent. Its
// hooks for this are package variables.
var rewordHumaErrors = sync.OnceFunc(func() {
	// huma calls this one only to learn the schema of an error.
	huma.NewError = func(int, string, ...error) huma.StatusError { return failure{} }
	huma.NewErrorWithContext = func(ctx huma.Context, _ int, _ string, causes ...error) huma.StatusError {
		return failure{Fault: reword(ctx.Operation(), causes), Meta: wire.MetaOf(ctx.Context())}
	}
})

// reword says what each refused parameter should have been.
func reword(op *huma.Operation, causes []error) *fault.Error {
	var problems []error
	for _, param := range op.Parameters {
		refused := func(cause error) bool {
			detail, ok := errors.AsType[*huma.ErrorDetail](cause)
			return ok && detail.Location == param.In+"."+param.Name
		}
		if slices.ContainsFunc(causes, refused) {
			problems = append(problems, fault.Invalid(fault.Pointer(param.Name), "Set the parameter “%s” to %s", param.Name, expectation(param.Schema)))
		}
	}
	if len(problems) == 0 {
		return wire.Unreadable()
	}
	return fault.From(fault.Join(problems...))
}
