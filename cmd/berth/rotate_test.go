package main_test

import (
	"database/sql"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/creation"
	"berth/internal/db"
	"berth/internal/draft"
	"berth/internal/installation"
)

const logFile = installation.DatabaseFile + "-wal"

var newMasterKey = strings.Repeat("5e", 32)

func TestARotationWaitsForTheServerToStopAndSignsNobodyOut(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	berth := sh.serve()
	link := strings.TrimPrefix(sh.line("admin", "link"), berth.url)
	claimed := berth.Post(link, url.Values{"email": {"ada@example.com"}, "password": {"the first password"}}).Expect(http.StatusSeeOther)
	cookie, err := http.ParseSetCookie(claimed.Header.Get("Set-Cookie"))
	require.NoError(t, err)
	oldKey := sh.masterKey()

	assert.Contains(t, sh.failure("admin", "rotate-key"), "stop it first")
	berth.stop()
	assert.Contains(t, sh.with("BERTH_MASTER_KEY="+oldKey).failure("admin", "rotate-key"), "set BERTH_NEW_MASTER_KEY")
	assert.Contains(t, sh.with("BERTH_NEW_MASTER_KEY="+newMasterKey).failure("admin", "rotate-key"), "set BERTH_MASTER_KEY")
	assert.Equal(t, oldKey, sh.masterKey())
	assert.Contains(t, sh.output("admin", "rotate-key"), installation.KeyFile)

	assert.NotEqual(t, oldKey, sh.masterKey())
	sh.serve().WithCookie(cookie).Get("/installation").Expect(http.StatusOK)
}

func TestAKilledRotationLosesNoSecretAndNoDraft(t *testing.T) {
	t.Parallel()
	for name, moment := range map[string]struct {
		kill      func(shell)
		committed bool
		secondRun string
	}{
		"before the commit": {shell.killBeforeCommit, false, "The data now has the key in BERTH_NEW_MASTER_KEY"},
		"after the commit":  {shell.killAfterCommit, true, "The data already has the key in BERTH_NEW_MASTER_KEY"},
	} {
		t.Run(name+", with a key file", func(t *testing.T) {
			t.Parallel()
			sh := newShell(t)
			requireIntact, oldValue := sh.fill()
			oldKey := sh.masterKey()

			moment.kill(sh)

			require.Equal(t, oldKey, sh.masterKey())
			require.FileExists(t, sh.data(installation.StagedKeyFile))
			requireIntact()
			assert.Equal(t, moment.committed, sh.masterKey() != oldKey)
			assert.Equal(t, !moment.committed, sh.hasOnDisk(oldValue))
			assert.NoFileExists(t, sh.data(installation.StagedKeyFile))
		})
		t.Run(name+", with variables", func(t *testing.T) {
			t.Parallel()
			sh := newShell(t)
			requireIntact, oldValue := sh.fill()
			sh = sh.with("BERTH_MASTER_KEY="+sh.masterKey(), "BERTH_NEW_MASTER_KEY="+newMasterKey)

			moment.kill(sh)

			assert.Contains(t, sh.output("admin", "rotate-key"), moment.secondRun)
			require.NoError(t, os.WriteFile(sh.data(installation.KeyFile), []byte(newMasterKey), 0o600))
			requireIntact()
			assert.False(t, sh.hasOnDisk(oldValue))
		})
	}
}

func (s shell) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.data(name))
	require.NoError(s.t, err)
	return string(content)
}

func (s shell) masterKey() string { return s.read(installation.KeyFile) }

func (s shell) hasOnDisk(value string) bool {
	return strings.Contains(s.read(installation.DatabaseFile)+s.read(logFile), value)
}

// fill stores a Secret and a draft, which requireIntact reads back with the key file.
func (s shell) fill() (requireIntact func(), sealedSecret string) {
	s.t.Helper()
	t, options := s.t, apptest.Options{DataDir: s.data(""), WithoutSchema: true}
	first := apptest.New(t, options)
	defer first.Shutdown()
	author, secretID, draftID := first.Admin, first.Secret("Model key", apptest.Key).ID, creation.NewDraftID()
	_, err := first.Creations.Handle(t.Context(), author, first.Namespace, draftID, creation.Post{
		Inputs: map[draft.Field]string{draft.FieldName: "Half typed"},
		Shown:  func(draft.Field, string) bool { return true },
	})
	require.NoError(t, err)
	sealedSecret, err = db.Get(t.Context(), first.DB, nil, db.Column[string], `SELECT sealed_value FROM secrets`)
	require.NoError(t, err)

	return func() {
		b := apptest.New(t, options)
		value, _, err := b.Secrets.Open(t.Context(), author, b.Namespace, secretID)
		require.NoError(t, err)
		require.Equal(t, apptest.Key, value)
		form, err := b.Creations.Open(t.Context(), author, b.Namespace, draftID)
		require.NoError(t, err)
		require.Equal(t, "Half typed", form.Draft.Value(draft.FieldName))
	}, sealedSecret
}

// killBeforeCommit hangs the rotation in a trigger, after the draft and at the
// Secret. The trigger first writes more than SQLite caches, which shows in the log.
func (s shell) killBeforeCommit() {
	database := s.database()
	_, err := database.ExecContext(s.t.Context(), `
		CREATE TABLE ballast (weight);
		CREATE TRIGGER hang AFTER UPDATE ON secrets BEGIN
			INSERT INTO ballast VALUES (randomblob(8e6));
			SELECT count(*) FROM (WITH RECURSIVE endless AS (SELECT 1 UNION ALL SELECT 1 FROM endless) SELECT * FROM endless);
		END`)
	require.NoError(s.t, err)

	s.killRotationOnce(func() bool {
		log, err := os.Stat(s.data(logFile))
		return err == nil && log.Size() > 4e6
	})

	_, err = database.ExecContext(s.t.Context(), `DROP TRIGGER hang`)
	require.NoError(s.t, err)
}

// killAfterCommit keeps a read open, for which the rotation waits before it
// empties the log and moves the key.
func (s shell) killAfterCommit() {
	ctx, database := s.t.Context(), s.database()
	const isRotated = `SELECT EXISTS (SELECT 1 FROM audit_events WHERE action = 'rotate-key')`
	reading, err := database.BeginTx(ctx, nil)
	require.NoError(s.t, err)
	var rotated bool
	require.NoError(s.t, reading.QueryRowContext(ctx, isRotated).Scan(&rotated))

	s.killRotationOnce(func() bool { return database.QueryRowContext(ctx, isRotated).Scan(&rotated) == nil && rotated })

	require.NoError(s.t, reading.Rollback())
}

// database connects as another program would, without Berth's locks.
func (s shell) database() *sql.DB {
	database, err := sql.Open("sqlite", s.data(installation.DatabaseFile))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, database.Close()) })
	return database
}

func (s shell) killRotationOnce(reached func() bool) {
	rotation, stderr := s.command("admin", "rotate-key")
	require.NoError(s.t, rotation.Start())
	assert.Eventually(s.t, reached, time.Minute, 5*time.Millisecond)
	require.NoError(s.t, rotation.Process.Kill())
	require.ErrorContains(s.t, rotation.Wait(), "killed", stderr)
}
