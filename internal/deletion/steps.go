package deletion

import (
	"context"
	"errors"
	"strings"

	"berth/internal/audit"
	"berth/internal/compute"
	"berth/internal/fault"
)

// State is how far a deletion has come.
type State string

// The states of a deletion.
const (
	Queued  State = "queued"
	Running State = "running"
	Failed  State = "failed"
	Deleted State = "deleted"
)

// Progress is what a deletion records as it goes.
type Progress struct {
	State State `json:"state"`
	// Step is the one under way, or the one that the deletion ended at.
	Step Step `json:"step,omitempty"`
	// Failure gives the cause and the fix, and Remaining what is still there.
	Failure   string   `json:"failure,omitempty"`
	Remaining []string `json:"remaining,omitempty"`
}

// UnderWay reports whether a job has yet to end the deletion.
func (p Progress) UnderWay() bool { return p.State == Queued || p.State == Running }

// asError reports a failed deletion to a caller who waited for it.
func (p Progress) asError(name string) error {
	failure := fault.New(fault.DependencyUnavailable, "“%s” was not deleted. The step “%s” failed. %s. These remain: %s",
		name, p.Step.Label(), p.Failure, strings.Join(p.Remaining, "; "))
	for _, remnant := range p.Remaining {
		failure.Details = append(failure.Details, fault.Detail{Code: failure.Code, Message: remnant})
	}
	return failure
}

// Step is one part of a deletion.
type Step string

// The steps of deletions.
const (
	StepRevoke Step = "revoke"
	StepStop   Step = "stop"
	StepTrash  Step = "trash"
	StepRemove Step = "remove"
	StepVerify Step = "verify"
)

// Steps lists the steps of deleting an Agent, in order. No file moves until every
// process is gone, and the record goes last.
func Steps() []Step { return []Step{StepRevoke, StepStop, StepTrash, StepVerify} }

// WorktreeSteps is [Steps] for a worktree.
func WorktreeSteps() []Step { return []Step{StepStop, StepRemove, StepVerify} }

var stepLabels = map[Step]string{
	StepRevoke: "Revoke its access",
	StepStop:   "Stop every process",
	StepTrash:  "Move its files to the trash",
	StepRemove: "Remove its directory and branch",
	StepVerify: "Check that nothing remains",
}

// Label is the step for people.
func (s Step) Label() string { return stepLabels[s] }

// removal is one attempt at deleting an Agent or a worktree.
type removal struct {
	subjectID string
	steps     []Step
	// work has what comes before [StepVerify], which is the same for all.
	work map[Step]func(context.Context) error
	// look asks the machine what is left, and returns what it saw even if it fails.
	look func(context.Context) ([]string, error)
	// record names the subject's rows among what remains, and forget removes
	// them and records the deletion as done.
	record string
	forget func(context.Context) error
	save   func(context.Context, Progress) error
}

var errLeftOver = fault.New(fault.ResourceConflict, "Parts of it are still there. End whatever is putting them back, then try again")

// errOvertaken means that a deletion has been ended otherwise than by its steps.
var errOvertaken = errors.New("the deletion changed while its job ran")

// carryOut runs the steps from the first. One that fails ends the deletion as
// failed, for a person to retry.
func (s *Service) carryOut(ctx context.Context, r removal) error {
	if err := s.runSteps(ctx, r); !errors.Is(err, errOvertaken) {
		return err
	}
	return nil
}

func (s *Service) runSteps(ctx context.Context, r removal) error {
	for _, step := range r.steps {
		if err := r.save(ctx, Progress{State: Running, Step: step}); err != nil {
			return err
		}
		if err := r.run(ctx, step); isInterruption(ctx, err) {
			return err
		} else if err != nil {
			s.Log.ErrorContext(ctx, "deletion blocked", "subject", r.subjectID, "step", step, "error", err)
			return r.save(ctx, Progress{Failed, step, explain(ctx, err), append(remains(ctx, r.look), r.record)})
		}
	}
	return nil
}

func (r removal) run(ctx context.Context, step Step) error {
	if step != StepVerify {
		return r.work[step](ctx)
	}
	if err := verify(ctx, r.look); err != nil {
		return err
	}
	return r.forget(ctx)
}

// verify returns nil only if look works and finds nothing.
func verify(ctx context.Context, look func(context.Context) ([]string, error)) error {
	left, err := look(ctx)
	if err == nil && len(left) > 0 {
		return errLeftOver
	}
	return err
}

// remains lists what a failure has left, and admits what it could not see.
func remains(ctx context.Context, look func(context.Context) ([]string, error)) []string {
	left, err := look(ctx)
	switch {
	case errors.Is(err, compute.ErrNotManaged):
		return append(left, "The "+compute.Foreign(err)+", which is not Berth's")
	case err != nil:
		return append(left, "Whatever Berth could not inspect")
	}
	return left
}

// explain words the cause of a failure, and its fix.
func explain(ctx context.Context, cause error) string {
	switch {
	case errors.Is(cause, compute.ErrNotManaged):
		return NotManaged(compute.Foreign(cause))
	case !fault.Is(cause, fault.Internal):
		return fault.From(cause).Message
	case audit.RequestID(ctx) == "":
		return "Berth could not finish this. Mend the cause, which is in the server's log, then try again"
	}
	return "Berth could not finish this. Mend the cause, which is in the server's log under the request ID " + audit.RequestID(ctx) + ", then try again"
}
