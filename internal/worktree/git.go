package worktree

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"berth/internal/agent"
	"berth/internal/checkout"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/redact"
)

const (
	// lookTimeout bounds a script that only reads, and writeTimeout one that fetches or removes.
	lookTimeout  = 30 * time.Second
	writeTimeout = 15 * time.Minute
	// maxCause bounds how much of git's words goes into a sentence.
	maxCause    = 300
	maxAttempts = 3
)

//go:embed scripts/*.sh
var scripts embed.FS

// script returns one of scripts, after the functions that they share.
func script(name string, args ...string) checkout.Script {
	shared, _ := scripts.ReadFile("scripts/shared.sh")
	text, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err) // The names are constants.
	}
	return checkout.Script{Text: string(shared) + string(text), Args: args}
}

var errTimeout error = fault.New(fault.DependencyUnavailable, "Git took too long in the Agent's workspace. Try again")

// git runs a script in an Agent's sandbox, for no longer than timeout.
func (s *Service) git(ctx context.Context, agentID string, timeout time.Duration, script checkout.Script) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		output, err := checkout.Workspace{Driver: s.Driver, AgentID: agentID}.Run(ctx, script)
		if err != nil && ctx.Err() != nil {
			return output, context.Cause(ctx)
		}
		// A stop or a deploy of the Agent kills whatever is running. Only the
		// script that adds a worktree, which has a Group, cannot simply run again.
		if !wasKilled(exitStatus(err)) || script.Group != "" || attempt == maxAttempts || !s.isActive(ctx, agentID) {
			return output, err
		}
	}
}

func (s *Service) isActive(ctx context.Context, agentID string) bool {
	a, err := s.Agents.Load(ctx, agentID)
	return err == nil && a.Lifecycle == agent.Active
}

// wasKilled knows SIGKILL as the driver reports it, and as a shell does.
func wasKilled(status int) bool { return status < 0 || status == 128+9 }

// lockClone waits for a turn at the files that a clone's worktrees share.
func (s *Service) lockClone(ctx context.Context, w Worktree) (unlock func(), err error) {
	return s.clones.Lock(ctx, w.AgentID+"/"+w.RepositoryID)
}

// exitStatus is zero for anything but a script that failed.
func exitStatus(err error) int {
	if failure, ok := errors.AsType[*checkout.ExitError](err); ok {
		return failure.Status
	}
	return 0
}

// explain words a script's failure. Other errors pass through.
func (s *Service) explain(ctx context.Context, agentID string, err error, code fault.Code, what string) error {
	failure, ok := errors.AsType[*checkout.ExitError](err)
	if !ok || !fault.Is(err, fault.Internal) {
		return err
	}
	mask, err := s.redactor(ctx, agentID)
	if err != nil {
		return err
	}
	return fault.New(code, "%s: %s", what, naming.Shorten(mask.String(failure.Cause()), maxCause))
}

// redactor masks the Secrets in what comes from an Agent's workspace.
func (s *Service) redactor(ctx context.Context, agentID string) (*redact.Redactor, error) {
	a, err := s.Agents.Load(ctx, agentID)
	if err != nil {
		return nil, err
	}
	return s.Files.Redactor(ctx, a)
}

func lacksWorkspace(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// fields reads output in which each field ends in NUL. One that was cut short is left out.
type fields struct{ rest string }

func (f *fields) more() bool { return strings.Contains(f.rest, "\x00") }

func (f *fields) next() string {
	field, rest, isWhole := strings.Cut(f.rest, "\x00")
	if f.rest = rest; !isWhole {
		return ""
	}
	return field
}

func (f *fields) number() int { return number(f.next()) }

// number is zero for what is not a count.
func number(text string) int {
	n, _ := strconv.ParseUint(strings.TrimSpace(text), 10, 53)
	return int(n) //nolint:gosec // It has at most 53 bits.
}

// printable makes the Agent's bytes fit for a page or a JSON string.
func printable(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
