package db_test

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/db"
)

func TestASmallWriteReachesTheDatabasesOwnFileInTheBackground(t *testing.T) {
	t.Parallel()
	n := open(t)
	path, err := db.Get(t.Context(), n.DB, nil, db.Column[string], `SELECT file FROM pragma_database_list WHERE name = 'main'`)
	require.NoError(t, err)
	isInFile := func() bool {
		content, _ := os.ReadFile(path)
		return bytes.Contains(content, []byte("only in the log"))
	}
	require.NoError(t, n.add(t.Context(), "only in the log"))
	require.False(t, isInFile())

	defer n.CheckpointEvery(t.Context(), time.Millisecond)()

	require.Eventually(t, isInFile, time.Minute, time.Millisecond)
}
