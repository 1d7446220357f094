package installation_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/installation"
)

var onThisMachine = installation.Venue{Driver: installation.LocalDriver}

func TestTheTrashAloneKeepsAnInstallationWhereItIs(t *testing.T) {
	t.Parallel()
	ctx, cluster := t.Context(), installation.Venue{Driver: "kubernetes", Namespace: "crew"}
	in, err := installation.Open(ctx, t.TempDir(), "")
	require.NoError(t, err)
	defer in.Close()
	require.NoError(t, in.MoveTo(ctx, cluster))
	require.NoError(t, in.DB.Exec(ctx, `INSERT INTO deletions (agent_id, namespace_id, name, requested_by, state, step) VALUES ('a', '', '', '', 'deleted', '')`))
	require.NoError(t, in.DB.Exec(ctx, `INSERT INTO trash (agent_id, namespace_id, state, deleted_at, uses) VALUES ('a', '', 'kept', '', '[]')`))

	require.NoError(t, in.MoveTo(ctx, cluster))
	require.ErrorIs(t, in.MoveTo(ctx, onThisMachine), installation.ErrVenueInUse)
	assert.Equal(t, cluster, in.Venue)

	require.NoError(t, in.DB.Exec(ctx, `DELETE FROM trash`))
	require.NoError(t, in.MoveTo(ctx, onThisMachine))
}

func TestASnapshotOfAFormatThatNamesNoVenueIsLocal(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	in, err := installation.Open(ctx, t.TempDir(), "")
	require.NoError(t, err)
	defer in.Close()
	require.NoError(t, in.DB.Exec(ctx, `ALTER TABLE installation DROP COLUMN compute_driver`))
	require.NoError(t, in.DB.Exec(ctx, `DELETE FROM goose_db_version WHERE version_id > 14`))

	snapshot, err := installation.TakeSnapshot(ctx, in.Dir, "", filepath.Join(t.TempDir(), "copy"))
	require.NoError(t, err)
	defer snapshot.Close()

	assert.Equal(t, onThisMachine, snapshot.Venue)
}
