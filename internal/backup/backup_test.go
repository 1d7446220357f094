package backup_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/backup"
	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/db"
	"berth/internal/doctor"
	"berth/internal/installation"
	"berth/internal/secret"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// serve starts a Berth on dir, or on a new directory if that is empty.
func serve(t *testing.T, dir string) *webtest.Site {
	t.Helper()
	return webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true, DataDir: dir}})
}

// taken is a backup, with its key and its warnings by file name.
type taken struct {
	file     string
	key      backup.MasterKey
	warnings map[string]string
}

func take(t *testing.T, dir string) taken {
	t.Helper()
	b := taken{filepath.Join(t.TempDir(), "berth.tar.zst"), keyIn(t, dir), map[string]string{}}
	_, err := backup.Create(t.Context(), dir, "", b.file, onDisk, b.warn)
	require.NoError(t, err)
	return b
}

func onDisk(installation.Venue) compute.Locator { return local.Locations }

func (b taken) warn(path, reason string) { b.warnings[filepath.Base(path)] = reason }

func keyIn(t *testing.T, dir string) backup.MasterKey {
	t.Helper()
	return backup.MasterKey{Text: read(t, dir, installation.KeyFile), Source: "the key file", Keep: true}
}

func (b taken) restore(t *testing.T) (dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "restored é")
	_, err := backup.Restore(t.Context(), b.file, dir, b.key, b.warn)
	require.NoError(t, err)
	return dir
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

// assertWell has the doctor look for damage, values that do not open, and orphans.
func assertWell(t *testing.T, dir string) {
	t.Helper()
	in, err := installation.Open(t.Context(), dir, "")
	require.NoError(t, err)
	defer in.Close()
	driver, err := local.New(local.Options{DataDir: dir})
	require.NoError(t, err)
	require.NoError(t, (&doctor.Doctor{Installation: in, Driver: driver}).Examine(t.Context(), false, func(check doctor.Check) {
		assert.Zero(t, check.Problems(), check)
	}))
}

func TestABackupTakenDuringWritesRestoresToAServerWhoseAgentsDeployAndWhoseSecretsOpen(t *testing.T) {
	t.Parallel()
	first := serve(t, "")
	busy := first.RunningAgent("Busy")
	first.Shell(busy.ID, `echo kept >notes; mkdir churn`)
	churn := first.InWorkspace(busy.ID, "churn")

	stopSecrets := repeat(t, func(i int) {
		_, err := first.Secrets.Create(t.Context(), first.Admin, first.Namespace, secret.Input{Name: fmt.Sprint("n", i), Value: fmt.Sprint("value of n", i)})
		assert.NoError(t, err)
	})
	outside := filepath.Join(first.Installation.Dir, installation.KeyFile)
	stopFiles := repeat(t, func(i int) {
		// Each name is by turns a file, a link, a directory and nothing.
		name := filepath.Join(churn, fmt.Sprint(i%7))
		err := os.RemoveAll(name)
		switch i % 4 {
		case 0:
			err = errors.Join(err, os.WriteFile(name, make([]byte, i%5000), 0o600))
		case 1:
			err = errors.Join(err, os.Symlink(outside, name))
		case 2:
			err = errors.Join(err, os.MkdirAll(filepath.Join(name, "below"), 0o700))
		}
		assert.NoError(t, err)
	})
	b := take(t, first.Installation.Dir)
	stopSecrets()
	stopFiles()

	assert.NotContains(t, string(unpacked(t, b.file)), strings.TrimSpace(b.key.Text))
	dir := b.restore(t)
	assertWell(t, dir)
	second := serve(t, dir)
	second.AwaitStatus(busy.ID, agent.Running)
	require.Nil(t, second.Deploy(busy.ID).Error)
	assert.Equal(t, "kept", second.Shell(busy.ID, `cat notes`))
	assert.Equal(t, apptest.Key, second.Provider.LastRequest().Key)
	assert.Equal(t, 1, second.Count(`audit_events WHERE action = 'restore-backup'`))

	written, err := second.Secrets.List(t.Context(), second.Admin, second.Namespace, "n", db.Range{})
	require.NoError(t, err)
	require.NotEmpty(t, written.Items)
	for _, s := range written.Items {
		value, _, err := second.Secrets.Open(t.Context(), second.Admin, second.Namespace, s.ID)
		require.NoError(t, err)
		assert.Equal(t, "value of "+s.Name, value)
	}
	assert.Equal(t, second.Count(`secrets`), second.Count(`audit_events WHERE action = 'create' AND target_kind = 'secret'`), "a transaction was split")
}

// repeat runs step once, and then again and again until stop is called.
func repeat(t *testing.T, step func(i int)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	step(0)
	var running sync.WaitGroup
	running.Go(func() {
		for i := 1; ctx.Err() == nil; i++ {
			step(i)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func TestAnAgentsFilesComeBackAsTheyWereAndItsLinksAreNotFollowed(t *testing.T) {
	t.Parallel()
	site := serve(t, "")
	id := site.RunningAgent("Odd").ID
	keyFile := filepath.Join(site.Installation.Dir, installation.KeyFile)
	outside := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "private"), []byte("not the Agent's"), 0o600))
	site.Shell(id, `
		ln -s "$1" key; ln -s "$2" outside; ln -s "$PWD/tool" inside; mkfifo pipe
		echo run >tool; chmod 4750 tool; touch -d 2020-02-02 tool; ln tool twin
		echo odd >"$(printf 'a\nb \377')"
		mkdir cache; echo fixed >cache/file; chmod 500 cache
		mkdir -p repo/.git; touch repo/.git/index.lock repo/Cargo.lock
		truncate -s 1T hollow; truncate -s 33M large; echo end >>large
		mkdir -p "$3"; mkdir -p ~/.codex; echo nonsense >~/.codex/state_5.sqlite
		touch ~/.codex/state_6.sqlite; ln -s "$2/private" ~/.codex/state_6.sqlite-wal`, keyFile, outside, strings.Repeat("deep/", 200))

	b := take(t, site.Installation.Dir)
	workspace := filepath.Join(b.restore(t), "agents", id, "workspace")
	for _, dir := range []string{workspace, site.InWorkspace(id, "")} {
		t.Cleanup(func() { assert.NoError(t, os.Chmod(filepath.Join(dir, "cache"), 0o700)) })
	}
	stat := func(name string) os.FileInfo {
		info, err := os.Lstat(filepath.Join(workspace, name))
		require.NoError(t, err)
		return info
	}
	link := func(name string) string {
		target, err := os.Readlink(filepath.Join(workspace, name))
		require.NoError(t, err)
		return target
	}

	archived := string(unpacked(t, b.file))
	assert.False(t, strings.Contains(archived, strings.TrimSpace(b.key.Text)) || strings.Contains(archived, "not the Agent's"), "a link was followed")
	assert.Equal(t, outside, link("outside"))
	assert.Equal(t, filepath.Join(workspace, "tool"), link("inside"))
	assert.Equal(t, os.FileMode(0o750), stat("tool").Mode())
	assert.Equal(t, 2020, stat("tool").ModTime().Year())
	assert.True(t, os.SameFile(stat("tool"), stat("twin")))
	assert.Equal(t, "odd\n", read(t, workspace, "a\nb \xff"))
	assert.Equal(t, os.ModeDir|0o500, stat("cache").Mode())
	assert.Equal(t, "fixed\n", read(t, workspace, "cache/file"))
	assert.Equal(t, "end\n", read(t, workspace, "large")[33<<20:])
	assert.FileExists(t, filepath.Join(workspace, "repo/Cargo.lock"))
	for _, name := range []string{"pipe", "hollow", "repo/.git/index.lock"} {
		assert.NoFileExists(t, filepath.Join(workspace, name))
	}
	for name, warning := range map[string]string{"hollow": "holes", "deep": "deep", "state_5.sqlite": "not a database", "state_6.sqlite": "-wal"} {
		assert.Contains(t, b.warnings[name], warning)
	}
	assert.Equal(t, "not the Agent's", read(t, outside, "private"))
}

func TestFilesAreStoredWhereTheDatabaseExpectsThemThoughTheyHaveMovedSince(t *testing.T) {
	t.Parallel()
	site := serve(t, "")
	ids := []string{site.RunningAgent("One").ID, site.RunningAgent("Two").ID}
	for _, id := range ids {
		site.Shell(id, `echo "$1" >mine`, id)
		site.StopAgent(id)
	}
	site.DeleteAgent(ids[1])
	// As if the first had been deleted, and the second restored, just after the snapshot.
	require.NoError(t, site.Driver.Trash(t.Context(), ids[0]))
	require.NoError(t, site.Driver.Restore(t.Context(), ids[1]))

	dir := take(t, site.Installation.Dir).restore(t)

	assert.Equal(t, ids[0]+"\n", read(t, dir, "agents", ids[0], "workspace/mine"))
	assert.Equal(t, ids[1]+"\n", read(t, dir, "trash", ids[1]+".whole", "workspace/mine"))
	assertWell(t, dir)
}

func TestABackupAppearsWholeOrNotAtAllAndReplacesOnlyABackup(t *testing.T) {
	t.Parallel()
	dir := serve(t, "").Installation.Dir
	b := take(t, dir)
	before := read(t, b.file)
	create := func(ctx context.Context, dir, key, file string) error {
		_, err := backup.Create(ctx, dir, key, file, onDisk, b.warn)
		return err
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()

	require.ErrorIs(t, create(interrupted, dir, "", b.file), context.Canceled)
	require.ErrorContains(t, create(t.Context(), dir, strings.Repeat("ab", 32), b.file), "does not open this database")
	require.ErrorContains(t, create(t.Context(), t.TempDir(), "", b.file), "there is no Installation")
	require.ErrorContains(t, create(t.Context(), dir, "", filepath.Join(dir, installation.KeyFile)), "is not a backup")
	require.ErrorContains(t, create(t.Context(), dir, "", filepath.Join(dir, "missing", "file")), "cannot be written in")
	assert.Equal(t, before, read(t, b.file))

	require.NoError(t, create(t.Context(), dir, "", b.file))
	left, err := os.ReadDir(filepath.Dir(b.file))
	require.NoError(t, err)
	require.Len(t, left, 1)
	info, err := left[0].Info()
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}
