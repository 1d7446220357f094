// Package manager is the agent_manager tool, with which an Agent fans its work
// out into worktrees and cleans up after itself.
//
// It has no rules about worktrees: each action is one of the console's operations,
// called as the Agent's own principal. What it adds is the Agent's [policy.Rules],
// and the wait for a person where those say to ask.
package manager

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/internal/manager/policy"
	"berth/internal/workspace/editor"
	"berth/internal/worktree"
)

// Service serves the tool, and holds the operations on its requests for approval.
type Service struct {
	DB        *db.DB
	Access    *access.Control
	Log       *slog.Logger
	Agents    *agent.Service
	Files     *editor.Service
	Worktrees *worktree.Service
	Deletions *deletion.Service
	// ApprovalLimit is [policy.ApprovalLimit] or less.
	ApprovalLimit time.Duration

	waiting waitingRoom
}

// Code tells a model why a call did not succeed.
type Code string

// The codes of the tool's errors.
const (
	InvalidRequest Code = "invalid_request"
	Denied         Code = "denied"
	NotApproved    Code = "not_approved"
	UnknownSession Code = "unknown_session"
	HostError      Code = "host_error"
)

// Error is a call that did not succeed.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

func refuse(code Code, format string, args ...any) *Error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// call is one use of the tool.
type call struct {
	*Service
	agent  agent.Agent
	token  string
	action policy.Action
	args   arguments
	// subject is the worktree that it concerns, once that is known to be the Agent's.
	subject    worktree.Worktree
	approvedBy string
}

// answer carries a call out, and audits it whatever comes of it.
func (c *call) answer(ctx context.Context, raw []byte) (result any, failure *Error) {
	ctx, cancel := context.WithTimeout(ctx, policy.AnswerLimit)
	defer cancel()
	result, err := c.carryOut(ctx, raw)
	failure = c.classify(ctx, err)

	event := audit.Event{
		ActorID: c.agent.ServicePrincipalID, ActorName: c.agent.Name, Action: "call-manager", Outcome: audit.Succeeded, Detail: c.String(),
		NamespaceID: c.agent.NamespaceID, TargetKind: string(access.KindAgent), TargetID: c.agent.ID, TargetName: c.agent.Name,
	}
	if c.approvedBy != "" {
		event.Detail += ", approved by " + c.approvedBy
	}
	if failure != nil {
		event.Outcome, event.Detail = audit.Refused, event.Detail+": "+string(failure.Code)
	}
	// A change has its operation's record too, which committed with it.
	if err := audit.Record(ctx, c.DB, event); err != nil {
		c.Log.ErrorContext(ctx, "call not audited", "agent", c.agent.ID, "error", err)
	}
	return result, failure
}

// String names the call with none of the Agent's own text.
func (c *call) String() string {
	words := []string{string(c.action.Name), c.subject.ID}
	if c.action.Name == "" {
		words[0] = "unknown action"
	} else if c.args.Force {
		words = append(words, "by force")
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func (c *call) carryOut(ctx context.Context, raw []byte) (_ any, err error) {
	if c.action, c.args, err = parse(raw); err != nil {
		return nil, err
	}
	if err := c.requireNotDenied(); err != nil {
		return nil, err
	}
	if err := c.findSubject(ctx); err != nil {
		return nil, err
	}
	if c.agent.ManagerPermissions.For(c.action) != policy.Allow {
		if err := c.getApproval(ctx); err != nil {
			return nil, err
		}
	}
	return handlers[c.action.Name].run(c, ctx)
}

func (c *call) requireNotDenied() error {
	if c.agent.ManagerPermissions.For(c.action) == policy.Deny {
		return refuse(Denied, "You may not use %s. Someone who may edit this Agent can change that", c.action.Name)
	}
	return nil
}

func (c *call) findSubject(ctx context.Context) (err error) {
	switch a := c.agent; {
	case c.args.Session != "":
		c.subject, err = c.Worktrees.OfSession(ctx, a.Principal(), a.NamespaceID, a.ID, c.args.Session)
	case c.args.WorktreeID != "":
		c.subject, err = c.Worktrees.Load(ctx, a.ID, c.args.WorktreeID)
	}
	return err
}

// classify words an error for the model. Nothing that is Berth's own business reaches it.
func (c *call) classify(ctx context.Context, err error) *Error {
	if own, isOwn := errors.AsType[*Error](err); isOwn || err == nil {
		return own
	}
	switch shown := fault.From(err); {
	case ctx.Err() != nil:
		return refuse(HostError, "This had not finished when the call ended, and may be going on. Use list to see what came of it")
	case shown.Code == fault.NotFound:
		return refuse(UnknownSession, "You have no such worktree or session. Use an ID that list gives")
	case shown.Code == fault.InvalidRequest:
		return refuse(InvalidRequest, "%s", shown.Message)
	case shown.Code == fault.Internal:
		c.Log.ErrorContext(ctx, "call failed", "agent", c.agent.ID, "action", c.action.Name, "error", err)
		return refuse(HostError, "%s %s", shown.Message, audit.RequestID(ctx))
	default:
		return refuse(HostError, "%s", shown.Message)
	}
}
