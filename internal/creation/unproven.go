package creation

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
)

// Unproven is what an earlier draft's stages made of a typed key with which its
// Agent has never run. Typing another key corrects it, as within one draft.
type Unproven struct {
	SecretID string `json:"secretId"`
	SourceID string `json:"sourceId,omitempty"`
}

// unprovenKeyOf returns nil unless actor typed the Agent's key, for this very Agent.
func (s *Service) unprovenKeyOf(ctx context.Context, actor access.Actor, a agent.Agent) (*Unproven, error) {
	if !a.NeverDeployed() {
		return nil, nil //nolint:nilnil // most Agents have none
	}
	return db.Get(ctx, s.DB, nil, func(row db.Row) (*Unproven, error) {
		var u Unproven
		err := row.Scan(&u.SecretID, &u.SourceID)
		return &u, err
	}, `
		SELECT typed.resource_id, coalesce(source.resource_id, '')
		FROM draft_stages AS saved JOIN drafts ON drafts.id = saved.draft_id
		JOIN draft_stages AS typed ON typed.draft_id = drafts.id AND typed.stage = 'secret'
		LEFT JOIN draft_stages AS source ON source.draft_id = drafts.id AND source.stage = 'source'
		WHERE saved.resource_id = ? AND saved.stage = 'grants' AND author_id = ?
		  AND coalesce(source.resource_id, typed.resource_id) IN (?, ?)`,
		a.ID, actor.ID, a.HarnessAuth.CredentialSourceID(), a.HarnessAuth.SecretID())
}

// dropCorrectedKey removes an unproven key that the form has replaced by a typed
// one, unless something else has come to use it.
func (s *Service) dropCorrectedKey(ctx context.Context, form Form) error {
	if form.Unproven == nil || !form.Journal.Has(StageSecret) {
		return nil
	}
	if form.Unproven.SourceID != "" {
		if err := s.Sources.DeleteIfUnused(ctx, form.NamespaceID, form.Unproven.SourceID); err != nil {
			return err
		}
	}
	return s.Secrets.DeleteIfUnused(ctx, form.NamespaceID, form.Unproven.SecretID)
}
