package app_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/deletion"
	"berth/internal/harness/harnesstest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestAnAgentIsCreatedDeployedTalkedToAndDeleted(t *testing.T) {
	t.Parallel()
	b := apptest.New(t, apptest.Options{})
	a := b.RunningAgent("Triage")

	turn, err := b.Chats.Send(t.Context(), b.Admin, b.Namespace, a.ID, chat.Input{Message: "hello"})
	require.NoError(t, err)
	turn, err = b.Chats.Follow(t.Context(), b.Admin, b.Namespace, a.ID, turn, func(chat.Turn) {})
	require.NoError(t, err)
	require.Equal(t, harnesstest.ReplyTo("hello"), turn.Reply)

	_, err = b.Deletions.Request(t.Context(), b.Admin, b.Namespace, a.ID)
	require.NoError(t, err)
	require.Equal(t, deletion.Deleted, b.AwaitDeletion(a.ID).State)
	require.Empty(t, harnesstest.Processes(t, a.ID))
}
