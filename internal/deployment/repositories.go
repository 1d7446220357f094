package deployment

import (
	"context"

	"berth/internal/checkout"
)

// needsAdmission is false for an Agent that reaches Berth through the Credential
// Gateway alone.
func (s Snapshot) needsAdmission() bool {
	return len(s.Repositories) > 0 || s.HarnessAuth.CredentialSourceID() == ""
}

// admitToProxy opens the Git Proxy to a pending version, or refuses it.
func (r *rollout) admitToProxy(ctx context.Context) error {
	if !r.version.needsAdmission() {
		return nil
	}
	if err := r.Agents.Repositories.Admit(ctx, r.agent.NamespaceID, r.version.ID, r.version.Repositories); err != nil {
		return err
	}
	return r.Agents.IssueToken(ctx, r.agent.ID)
}

// checkOut brings the Agent's repositories into its workspace.
func (r *rollout) checkOut(ctx context.Context) error {
	if len(r.version.Repositories) == 0 {
		return nil
	}
	// A stop has ended the token of a version that is started again after a failed deploy.
	if err := r.whileWanted(ctx, func(ctx context.Context) error { return r.Agents.IssueToken(ctx, r.agent.ID) }); err != nil {
		return err
	}
	grants, err := r.Agents.Repositories.Grants(ctx, r.agent.ID)
	if err != nil {
		return err
	}
	self := checkout.Identity{Name: r.agent.Name, BerthURL: r.placement.BerthURL}
	if self.Token, err = r.Agents.Token(ctx, r.agent.ID); err != nil {
		return err
	}
	return checkout.Workspace{Driver: r.Driver, AgentID: r.agent.ID}.Prepare(ctx, self, grants, r.progress(ctx))
}
