package main_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute/local"
	"berth/internal/db"
	"berth/internal/harness/codex/codextest"
	"berth/internal/installation"
	"berth/internal/naming"
)

func TestDoctorGetsAReplyBesideAServerAndLeavesNothing(t *testing.T) {
	t.Parallel()
	codextest.Installed(t)
	temp := t.TempDir()
	sh := newShell(t)
	server := sh.serve()

	printed := sh.with("TMPDIR=" + temp).output("doctor")

	assert.Contains(t, printed, "ok       Self-test: Codex was deployed, and replied")
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.Contains(t, sh.failure("doctor", "--repair"), "stop it first")
	server.stop()
}

func TestDoctorFailsUnlessAllIsWell(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	assert.Contains(t, sh.failure("doctor"), "pass the server's directory with --data")
	assert.NoDirExists(t, sh.data(""))

	sh.output("admin", "key")
	require.NoError(t, os.Remove(sh.data("master.key")))
	command, _ := sh.command("doctor", "--cache-dir", t.TempDir())
	printed, err := command.Output()

	require.EqualError(t, err, "exit status 1")
	assert.Contains(t, string(printed), "master.key is missing")
	assert.Contains(t, string(printed), "Codex is missing")
	assert.Contains(t, string(printed), "skipped  Self-test")

	command, _ = sh.with("BERTH_COMPUTE=kubernetes").command("doctor", "--cache-dir", t.TempDir())
	printed, err = command.Output()
	require.EqualError(t, err, "exit status 1")
	assert.Contains(t, string(printed), "skipped  Sandbox")
}

func TestDoctorKeepsWhatItTrashesForTheServersRetention(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("BERTH_TRASH_RETENTION=300d")
	sh.output("admin", "key")
	driver, err := local.New(local.Options{DataDir: sh.data("")})
	require.NoError(t, err)
	_, err = driver.Place(t.Context(), naming.NewID("agt"))
	require.NoError(t, errors.Join(err, driver.Close(t.Context())))

	sh.failure("doctor", "--repair", "--cache-dir", t.TempDir()) // An empty cache spares the self-test.

	in, err := installation.Open(t.Context(), sh.data(""), "")
	require.NoError(t, err)
	defer in.Close()
	purgeAt, err := db.Get(t.Context(), in.DB, nil, db.Column[time.Time], `SELECT purge_at FROM deletions`)
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().AddDate(0, 0, 300), purgeAt, 12*time.Hour)
}
