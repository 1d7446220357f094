package creation

import (
	"context"

	"berth/internal/access"
	"berth/internal/capability"
	"berth/internal/draft"
	"berth/internal/fault"
)

// Reads are the questions that the form asks about its author. Any of them may
// fail without taking the form down, since each write authorizes itself.
type Reads interface {
	Permissions(ctx context.Context, actor access.Actor, namespaceID string) (capability.Permissions, error)
	Installation(ctx context.Context, actor access.Actor) (capability.Installation, error)
	ForAgents(ctx context.Context, actor access.Actor, namespaceID string) (capability.Capabilities, error)
	ForEditing(ctx context.Context, actor access.Actor, namespaceID, agentID string) (capability.Capabilities, error)
	DeniedSecrets(ctx context.Context, actor access.Actor, namespaceID string, among []string) ([]string, error)
}

// Standing is what the form knows of what its author may do.
type Standing struct {
	ReadsInstallation bool
	// Checked means that Permissions were read, and allow the form.
	Checked     bool
	Permissions capability.Permissions
	// Capabilities is nil if they were not read.
	Capabilities *capability.Capabilities
	// RequiresGateway is the Namespace's rule, and MayDeploy concerns an Agent that is being edited.
	RequiresGateway, MayDeploy bool
}

// MayAddSecret is false if the author is known to be unable to create a Secret
// and then use it. Creating one gives no right to use it.
func (s Standing) MayAddSecret() bool {
	return !s.Checked || s.Permissions.Secrets.Create && s.Permissions.UsesAllSecrets
}

// leavesGrantsToDeploy is true only of someone who is known not to be an administrator.
func (s Standing) leavesGrantsToDeploy() bool {
	return s.Checked && !s.Permissions.Installation.Administer
}

// fit moves a draft off a choice that its author cannot make.
func (s Standing) fit(d draft.Draft) draft.Draft {
	if !s.MayAddSecret() && d.KeySource == draft.TypedKey {
		d.KeySource = draft.SecretKey
	}
	d.KeepKey = d.KeepKey || s.RequiresGateway
	d.BrowserChat = d.BrowserChat && (s.Capabilities == nil || s.Capabilities.NativeAdmin)
	return d
}

// standingOf refuses someone who is known not to be allowed the form: to create
// an Agent, or else to update the one that is being edited.
func (s *Service) standingOf(ctx context.Context, actor access.Actor, namespaceID, editedID string) (standing Standing, err error) {
	standing.Permissions, err = s.Reads.Permissions(ctx, actor, namespaceID)
	switch {
	case fault.Is(err, fault.Internal):
		s.unanswered(ctx, "permissions", err)
	case err != nil && !fault.Is(err, fault.Forbidden):
		return standing, err
	case editedID == "" && err != nil:
		// That refusal is on record already, and this words it for the form.
		if err := s.Access.Foresee(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
			return standing, err
		}
	case editedID == "" && !standing.Permissions.Agents.Create:
		// This words the refusal and audits it.
		if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
			return standing, err
		}
	default:
		standing.Checked = true
	}
	standing.RequiresGateway, err = s.Agents.RequiresGateway(ctx, namespaceID)
	s.unanswered(ctx, "the Namespace's rules", err)
	if editedID != "" {
		return standing, s.readEditing(ctx, actor, access.Agent(namespaceID, editedID), &standing)
	}
	s.unanswered(ctx, "capabilities", s.readCapabilities(ctx, actor, namespaceID, &standing))
	return standing, nil
}

func (s *Service) readEditing(ctx context.Context, actor access.Actor, edited access.Resource, into *Standing) error {
	capabilities, err := s.Reads.ForEditing(ctx, actor, edited.NamespaceID, edited.ID)
	if err != nil {
		return err
	}
	into.Capabilities = &capabilities
	if into.ReadsInstallation, err = s.Access.Allows(ctx, actor, access.Read, access.Installation()); err != nil {
		return err
	}
	into.MayDeploy, err = s.Access.Allows(ctx, actor, access.Deploy, edited)
	return err
}

func (s *Service) readCapabilities(ctx context.Context, actor access.Actor, namespaceID string, into *Standing) (err error) {
	if into.ReadsInstallation, err = s.Access.Allows(ctx, actor, access.Read, access.Installation()); err != nil {
		return err
	}
	var read capability.Installation
	switch {
	case into.ReadsInstallation:
		read, err = s.Reads.Installation(ctx, actor)
	case into.Checked:
		read.Capabilities, err = s.Reads.ForAgents(ctx, actor, namespaceID)
	default:
		return nil
	}
	if err == nil {
		into.Capabilities = &read.Capabilities
	}
	return err
}

func (s *Service) unanswered(ctx context.Context, read string, err error) {
	if err != nil {
		s.Log.WarnContext(ctx, "the form goes on without an answer", "read", read, "error", err)
	}
}
