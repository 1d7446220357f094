// Package browserchat decides who may reach an Agent's own web interface.
//
// That interface is served from an origin of the Agent's own, which must never
// see the console's session. So the console issues a ticket, which travels in a
// URL and works once, and the origin exchanges it for a pass. A pass is the
// session's token, sealed for one Agent: it opens nothing else, grants nothing
// by itself, and ends with the session.
package browserchat

import (
	"context"
	"encoding/base64"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/live"
	"berth/internal/seal"
)

// Service issues and checks tickets and passes.
type Service struct {
	Access      *access.Control
	Accounts    *account.Service
	Agents      *agent.Service
	Deployments *deployment.Service
	Sealer      *seal.Sealer
	Changes     *live.Hub
	// Enabled is whether the Installation has browser chat at all.
	Enabled bool

	tickets tickets
}

// Admission is the way to an Agent for one request.
type Admission struct {
	To harness.Endpoint
	// Secrets are the values that the Agent was given.
	Secrets []string
}

// holder is what a pass seals.
type holder struct{ Session, NamespaceID string }

var errNoPass = fault.New(fault.Unauthenticated, "Open browser chat from the Agent's page in Berth's console")

// Works reports whether a's browser chat can be opened now, by whoever may operate it.
func (s *Service) Works(ctx context.Context, a agent.Agent) bool {
	_, err := s.reach(ctx, a)
	return err == nil
}

// Open returns a ticket to an Agent's browser chat. Session is the token of actor's sign-in.
func (s *Service) Open(ctx context.Context, actor access.Actor, namespaceID, agentID, session string) (ticket string, err error) {
	err = s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "open-browser-chat", "")
		_, err := s.reach(ctx, a)
		return err
	})
	if err != nil {
		return "", err
	}
	sealed, err := s.Sealer.SealJSON(purpose(agentID), holder{session, namespaceID})
	if err != nil {
		return "", err
	}
	return s.tickets.issue(agentID, base64.RawURLEncoding.EncodeToString(sealed)), nil
}

// Redeem exchanges a ticket for a pass, once.
func (s *Service) Redeem(agentID, ticket string) (pass string, err error) {
	pass, found := s.tickets.take(agentID, ticket)
	if !found {
		return "", fault.New(fault.Unauthenticated, "This link has been used or has expired. %s", errNoPass.Message)
	}
	return pass, nil
}

// Visit runs serve if pass admits its holder to the Agent. The context that serve
// is given ends as soon as it no longer does.
func (s *Service) Visit(ctx context.Context, agentID, pass string, serve func(context.Context, Admission) error) error {
	changed, unwatch := s.Changes.Watch(agentID)
	defer unwatch()
	admission, err := s.admit(ctx, agentID, pass)
	if err != nil {
		return err
	}
	permitted := func(ctx context.Context) error {
		_, err := s.admit(ctx, agentID, pass)
		return err
	}
	ctx, stop := s.Access.While(ctx, permitted)
	defer stop()
	// Switching browser chat off is a change of the Agent, not of anyone's access.
	go func() {
		for ctx.Err() == nil {
			select {
			case <-changed:
				if permitted(ctx) != nil {
					stop()
				}
			case <-ctx.Done():
			}
		}
	}()
	return serve(ctx, admission)
}

func (s *Service) admit(ctx context.Context, agentID, pass string) (Admission, error) {
	var held holder
	sealed, err := base64.RawURLEncoding.DecodeString(pass)
	if err != nil || s.Sealer.OpenJSON(purpose(agentID), sealed, &held) != nil {
		return Admission{}, errNoPass
	}
	actor, err := s.Accounts.SessionActor(ctx, held.Session)
	if fault.Ignore(err, fault.Unauthenticated) != nil {
		return Admission{}, err
	}
	if actor.ID == "" {
		return Admission{}, fault.New(fault.Unauthenticated, "Your session has ended. %s", errNoPass.Message)
	}
	a, err := s.Agents.GetFor(ctx, actor, access.Operate, held.NamespaceID, agentID)
	if err != nil {
		return Admission{}, err
	}
	return s.reach(ctx, a)
}

func (s *Service) reach(ctx context.Context, a agent.Agent) (Admission, error) {
	if !s.Enabled {
		return Admission{}, fault.New(fault.ResourceConflict, "This Installation has no browser chat. An administrator can turn it on with --browser-chat")
	}
	off := fault.New(fault.ResourceConflict, "“%s” has no browser chat. Turn on Enable browser chat, then deploy it", a.Name)
	if !a.NativeAdmin {
		return Admission{}, off
	}
	to, secrets, err := s.Deployments.Reach(ctx, a)
	if err == nil && !to.BrowserChat {
		return Admission{}, off
	}
	return Admission{to, secrets}, err
}

// purpose keeps a pass from opening as anything else that is sealed for the Agent.
func purpose(agentID string) string { return "browser chat of " + agentID }
