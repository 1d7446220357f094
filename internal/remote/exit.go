package remote

import (
	"context"
	"errors"
	"fmt"

	"berth/internal/client"
	"berth/internal/fault"
	"berth/internal/terminal"
)

// The exit statuses, by kind of failure. Scripts depend on them.
const (
	ExitFailure     = 1
	ExitInvalid     = 2
	ExitNotFound    = 3
	ExitDenied      = 4
	ExitConflict    = 5
	ExitUnavailable = 6
	ExitWorkFailed  = 7
	ExitUnconfirmed = 8
	ExitInterrupted = 130
)

var exitStatuses = map[fault.Code]int{
	fault.InvalidRequest:       ExitInvalid,
	fault.PayloadTooLarge:      ExitInvalid,
	fault.UnsupportedMediaType: ExitInvalid,
	fault.NotFound:             ExitNotFound,
	fault.Unauthenticated:      ExitDenied,
	fault.Forbidden:            ExitDenied,
	fault.ResourceConflict:     ExitConflict,
	fault.AgentDeleting:        ExitConflict,
	fault.AgentNotManaged:      ExitConflict,
	fault.AgentNotImported:     ExitConflict,
	fault.NamespaceNotEmpty:    ExitConflict,

	fault.RateLimited:                  ExitUnavailable,
	fault.DependencyUnavailable:        ExitUnavailable,
	fault.RepositoryOptionsUnavailable: ExitUnavailable,
}

// exitError ends the program with a status, and a message that is safe to print.
type exitError struct {
	status  int
	message string
}

func (e exitError) Error() string { return terminal.Clean(e.message) }

// ExitCode is what kong looks for.
func (e exitError) ExitCode() int { return e.status }

// WorkFailed reports work that Berth accepted and could not finish, such as a deploy.
func WorkFailed(format string, args ...any) error {
	return exitError{ExitWorkFailed, fmt.Sprintf(format, args...)}
}

// usageError keeps kong's error in its chain, for which kong prints the usage.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// ExitCode is what kong looks for.
func (usageError) ExitCode() int { return ExitInvalid }

// Misused gives a bad command line the status of any other bad input. It returns nil for nil.
func Misused(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// Explain gives a command's error its exit status and cleans its text. It returns nil for nil.
func Explain(err error) error {
	if err == nil {
		return nil
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exitError{exit.status, err.Error()}
	}
	switch {
	case errors.Is(err, context.Canceled):
		return exitError{ExitInterrupted, "Interrupted. Whatever a server had already accepted goes on there"}
	case errors.Is(err, terminal.ErrDeclined), errors.Is(err, terminal.ErrNobodyToAsk):
		return exitError{ExitUnconfirmed, err.Error()}
	}
	status, known := exitStatuses[fault.From(err).Code]
	switch {
	case !known:
		return exitError{ExitFailure, err.Error()}
	case client.IsOutage(err):
		return exitError{status, fault.From(err).Message}
	}
	return exitError{status, err.Error()}
}
