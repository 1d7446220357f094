package agent

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/repository"
)

var errRepositoryRequired error = fault.Invalid(repository.AccessPath, "This Installation requires repository access for each Agent. Choose at least one repository")

// resolveRepositories checks what is asked for an Agent that has those bindings,
// or for a new one if isNew.
func (s *Service) resolveRepositories(ctx context.Context, actor access.Actor, namespaceID string, asked repository.Access, has []repository.Binding, isNew bool) ([]repository.Binding, error) {
	// An Agent from before the requirement can still be edited.
	if s.RequiresRepository && len(asked.Repositories) == 0 && (isNew || len(has) > 0) {
		return nil, errRepositoryRequired
	}
	bindings, err := s.Repositories.Resolve(ctx, namespaceID, asked)
	if isNew || err == nil && !repository.Widens(has, bindings) {
		return bindings, err
	}
	// Repositories are offered to those who may create Agents, not to each Owner of one.
	refusal := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, ""))
	return bindings, fault.Join(fault.Under(repository.AccessPath, refusal), err)
}

// checkRepositories is the part of preflight that concerns repository access.
func (s *Service) checkRepositories(ctx context.Context, actor access.Actor, namespaceID string, p Proposal) error {
	if p.Replaces != "" && p.RepositoryAccess == nil {
		return nil
	}
	has, err := s.Repositories.Saved(ctx, p.Replaces)
	if err == nil {
		_, err = s.resolveRepositories(ctx, actor, namespaceID, p.RepositoryAccess.Complete(), has, p.Replaces == "")
	}
	return err
}

func (s *Service) storeRepositories(ctx context.Context, actor access.Actor, target access.Resource, asked repository.Access, isNew bool) error {
	has, err := s.Repositories.Saved(ctx, target.ID)
	if err != nil {
		return err
	}
	bindings, err := s.resolveRepositories(ctx, actor, target.NamespaceID, asked, has, isNew)
	if err != nil || isNew && len(bindings) == 0 && asked.DefaultProfile == repository.Read {
		return err
	}
	for i, b := range bindings {
		asked.Repositories[i].Ref = b.Ref // It may have been typed in another case.
	}
	if err := s.DB.Exec(ctx, `UPDATE agents SET repository_access = ? WHERE id = ?`, db.JSON(asked), target.ID); err != nil {
		return err
	}
	return s.Repositories.Bind(ctx, target.ID, bindings)
}
