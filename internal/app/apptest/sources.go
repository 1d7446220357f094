package apptest

import (
	"github.com/stretchr/testify/require"

	"berth/internal/credential"
	"berth/internal/provider"
)

// Source registers a source for the provider of target, with a Secret of its own that holds [Key].
func (b *Berth) Source(name string, target provider.Target) credential.Source {
	b.tb.Helper()
	created, err := b.Sources.Create(b.tb.Context(), b.Admin, b.Namespace, credential.ForKey(name, target, b.Secret("Key of source "+name, Key).Ref))
	require.NoError(b.tb, err)
	return created
}

// ChatGPTSource signs the administrator in to ChatGPT's stand-in.
func (b *Berth) ChatGPTSource() credential.Source {
	b.tb.Helper()
	signIn, err := b.Sources.BeginSignIn(b.tb.Context(), b.Admin, b.Namespace)
	require.NoError(b.tb, err)
	b.ChatGPT.Approve(signIn.UserCode)
	signIn, err = b.Sources.PollSignIn(b.tb.Context(), b.Admin, b.Namespace, signIn.ID)
	require.NoError(b.tb, err)
	created, err := b.Sources.Find(b.tb.Context(), b.Namespace, signIn.SourceID)
	require.NoError(b.tb, err)
	return created
}
