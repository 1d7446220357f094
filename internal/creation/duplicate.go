package creation

import (
	"context"

	"berth/internal/access"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/workspace"
)

// Duplicate returns the ID of a new draft that is filled in from an Agent. Its
// workspace files come along for someone who may read them.
func (s *Service) Duplicate(ctx context.Context, actor access.Actor, namespaceID, agentID string) (string, error) {
	if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
		return "", err
	}
	a, err := s.Agents.Get(ctx, actor, namespaceID, agentID)
	if err != nil {
		return "", err
	}
	form, err := s.reopen(ctx, actor, a)
	if err != nil {
		return "", err
	}
	const suffix = " copy"
	actions := []draft.Action{draft.SetName{Text: naming.Shorten(a.Name, naming.MaxLength-len(suffix)) + suffix}}
	operates, err := s.Access.Allows(ctx, actor, access.Operate, access.Agent(namespaceID, agentID))
	if err != nil {
		return "", err
	}
	for _, name := range workspace.Names() {
		if !operates {
			break
		}
		file, err := s.Workspaces.Read(ctx, actor, namespaceID, agentID, name)
		if err != nil {
			return "", err
		}
		actions = append(actions, draft.EditFile{Name: name, Text: file.Content})
	}
	form.Edits = nil
	form.Draft, err = draft.ApplyAll(form.Draft, actions...)
	return form.ID, fault.Join(err, s.save(ctx, form))
}
