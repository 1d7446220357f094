package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/deployment"
	"berth/internal/iam"
	"berth/internal/repository"
)

// savedVersion is what the next deploy would freeze.
type savedVersion struct {
	deployment.Snapshot
	Undeployed bool `json:"undeployed" doc:"Whether it differs from the active version. False if there is none, or a deploy is under way."`
}

// reachableRepository is one that an Agent can use at this moment.
type reachableRepository struct {
	Ref     string             `json:"repositoryRef"`
	Profile repository.Profile `json:"profile" doc:"The least of what is deployed, what is saved and what the repository permits."`
}

type presetHoldersRequest struct {
	PresetParam
	PageParams
}

type renderPresetRequest struct {
	PresetParam
	Body struct {
		Variables map[string]string `json:"variables,omitempty" doc:"The text of each variable, apart from a password."`
	}
}

// viewRoutes give programs what the console's pages work out for people.
func (s *server) viewRoutes() {
	one(s, route{pattern: "GET " + agentPath + "/saved-revision", id: "getSavedRevision", summary: "See what the next deploy would freeze"}, s.savedVersion)

	one(s, route{pattern: "GET " + agentPath + "/repositories", id: "listAgentRepositories", summary: "List the repositories that an Agent can reach now"}, s.reachableRepositories)

	one(s, route{pattern: "GET " + chatPath + "/latest", id: "getLatestSession", summary: "Name the conversation in which the caller last wrote, or a new one"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) (conversation, error) {
			session, err := s.Chats.LatestSession(ctx, actor, in.NamespaceID, in.AgentID)
			return conversation{session}, err
		})

	one(s, route{pattern: "GET " + agentPath + "/worktree-sections", id: "listWorktreeSections", summary: "List the sections of an Agent's board, in order"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) ([]string, error) {
			return s.Worktrees.Sections(ctx, actor, in.NamespaceID, in.AgentID)
		})

	one(s, route{pattern: "GET " + trashPath + "/{agentId}", id: "previewRestore", summary: "See what a deleted Agent would come back without"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) (deletion.Restorable, error) {
			return s.Deletions.Restorable(ctx, actor, in.NamespaceID, in.AgentID)
		})

	list(s, route{pattern: "GET " + presetPath + "/holders", id: "listPresetHolders", summary: "List who has access to a Preset, and why"},
		func(ctx context.Context, actor access.Actor, in *presetHoldersRequest) (db.Page[iam.Holder], error) {
			return s.IAM.Holders(ctx, actor, access.Preset(in.NamespaceID, in.PresetID), in.page())
		})

	one(s, route{pattern: "POST " + presetPath + "/render", id: "renderPreset", summary: "Fill in a Preset's variables, and save nothing"}, s.renderPreset)
}

func (s *server) savedVersion(ctx context.Context, actor access.Actor, in *AgentParam) (saved savedVersion, _ error) {
	a, err := s.Agents.Get(ctx, actor, in.NamespaceID, in.AgentID)
	if err != nil {
		return saved, err
	}
	if saved.Snapshot, err = s.Deployments.SnapshotOf(ctx, a); err != nil {
		return saved, err
	}
	saved.Undeployed, err = s.Deployments.Undeployed(ctx, a)
	return saved, err
}

func (s *server) reachableRepositories(ctx context.Context, actor access.Actor, in *AgentParam) ([]reachableRepository, error) {
	a, err := s.Agents.Get(ctx, actor, in.NamespaceID, in.AgentID)
	if err != nil {
		return nil, err
	}
	grants, err := s.Repositories.Grants(ctx, a.ID)
	reachable := []reachableRepository{}
	for _, grant := range grants {
		reachable = append(reachable, reachableRepository{grant.Ref, grant.Profile})
	}
	return reachable, err
}

func (s *server) renderPreset(ctx context.Context, actor access.Actor, in *renderPresetRequest) (proposal agent.Proposal, _ error) {
	chosen, err := s.Presets.Get(ctx, actor, in.NamespaceID, in.PresetID)
	if err != nil {
		return proposal, err
	}
	r, err := chosen.Template.Render(in.Body.Variables)
	proposal.Options = r.Options
	proposal.Configuration = configuration.Input{Kind: configuration.KindAgent, Values: r.Values, SecretBindings: r.SecretBindings}
	if r.Values == nil {
		proposal.Configuration.Values = []byte("{}")
	}
	if r.Name != "" {
		proposal.Name = &r.Name
	}
	return proposal, err
}
