package apptest

import (
	"github.com/stretchr/testify/require"

	"berth/internal/repository"
	"berth/internal/worktree"
)

// Worktree makes a worktree in one of a running Agent's repositories.
func (b *Berth) Worktree(agentID, ref, name string) worktree.Card {
	b.tb.Helper()
	card, err := b.Worktrees.Create(b.tb.Context(), b.Admin, b.Namespace, agentID, worktree.Input{RepositoryRef: ref, Name: name})
	require.NoError(b.tb, err)
	return card
}

// SetScripts saves a repository's setup and run scripts.
func (b *Berth) SetScripts(repositoryID, setup, run string) {
	b.tb.Helper()
	_, err := b.Repositories.Update(b.tb.Context(), b.Admin, b.Namespace, repositoryID, repository.Patch{SetupScript: &setup, RunScript: &run})
	require.NoError(b.tb, err)
}

// AwaitCard waits until a worktree's card is as wanted, and returns it.
func (b *Berth) AwaitCard(agentID, id, what string, reached func(worktree.Card) bool) (card worktree.Card) {
	b.tb.Helper()
	b.Await(agentID, what, func() bool {
		var err error
		card, err = b.Worktrees.Glance(b.tb.Context(), b.Admin, b.Namespace, agentID, id)
		require.NoError(b.tb, err)
		return reached(card)
	})
	return card
}
