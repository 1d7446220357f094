package doctor_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/compute/local"
	"berth/internal/deletion"
	"berth/internal/doctor"
	"berth/internal/installation"
	"berth/internal/naming"
	"berth/internal/toolchain"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// patient is a Berth that holds its directory as a server does.
type patient struct {
	*apptest.Berth
	t       *testing.T
	release func() error
}

func newPatient(t *testing.T, options apptest.Options) patient {
	t.Helper()
	t.Parallel()
	options.WithoutSchema = true
	b := webtest.New(t, webtest.Options{Options: options}).Berth
	release, err := b.Installation.Claim()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, release()) })
	return patient{b, t, release}
}

func (p patient) shutDown() {
	p.t.Helper()
	p.Shutdown()
	require.NoError(p.t, p.release())
}

// settle waits for the jobs to end, which is a moment after their outcomes show.
func (p patient) settle() {
	p.t.Helper()
	require.Eventually(p.t, func() bool { return p.Count(`river_job WHERE finalized_at IS NULL`) == 0 }, patience, tick)
}

func (p patient) driver() *local.Driver {
	p.t.Helper()
	driver, err := local.New(local.Options{DataDir: p.Installation.Dir})
	require.NoError(p.t, err)
	return driver
}

func (p patient) tryExamine(repair bool) (found []doctor.Finding, err error) {
	p.t.Helper()
	in, err := installation.Open(p.t.Context(), p.Installation.Dir, "")
	require.NoError(p.t, err)
	defer in.Close()
	err = (&doctor.Doctor{Installation: in, Driver: p.driver(), Retention: deletion.TrashRetention}).Examine(p.t.Context(), repair, func(check doctor.Check) {
		found = append(found, check.Findings...)
	})
	return found, err
}

// expect examines, and wants one finding for each of the phrases and no other.
func (p patient) expect(repair bool, phrases ...string) map[string]doctor.Finding {
	p.t.Helper()
	found, err := p.tryExamine(repair)
	require.NoError(p.t, err)
	matched := map[string]doctor.Finding{}
	for _, f := range found {
		for _, phrase := range phrases {
			if strings.Contains(f.Problem, phrase) {
				matched[phrase] = f
			}
		}
	}
	require.Len(p.t, found, len(phrases))
	require.Len(p.t, matched, len(phrases), "%+v", found)
	return matched
}

// orphan makes an Agent's directory as Berth does, for an Agent that it has never heard of.
func (p patient) orphan() string {
	p.t.Helper()
	id := naming.NewID("agt")
	_, err := p.driver().Place(p.t.Context(), id)
	require.NoError(p.t, err)
	write(p.t, p.AgentPath(id, "home", "notes"))
	return id
}

// linger starts a process with that home, and returns a function that waits for its end.
func linger(t *testing.T, home string) (ended func() error) {
	t.Helper()
	process := exec.CommandContext(t.Context(), "sleep", "600")
	process.Env = []string{"HOME=" + home}
	require.NoError(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	return process.Wait
}

func write(t *testing.T, path string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte("precious"), 0o600))
	return path
}

func TestAHealthyInstallationHasNoFindings(t *testing.T) {
	p := newPatient(t, apptest.Options{})
	p.Agent("Never deployed")
	p.RunningAgent("Running")
	p.StopAgent(p.RunningAgent("Stopped").ID)
	p.DeleteAgent(p.RunningAgent("Deleted").ID)
	p.DeleteAgent(p.Agent("Deleted before any deploy").ID)
	restored := p.DeleteAgent(p.RunningAgent("Restored").ID).AgentID
	_, err := p.Deletions.Restore(t.Context(), p.Admin, p.Namespace, restored, nil)
	require.NoError(t, err)
	p.settle()

	p.expect(false)
	_, err = p.tryExamine(true)
	require.ErrorIs(t, err, doctor.ErrServing)

	p.shutDown()
	p.expect(true)
}

func TestRepairTrashesBerthsOwnDirectoriesAndLeavesEveryOther(t *testing.T) {
	p := newPatient(t, apptest.Options{})
	usurped, homeless := p.Agent("Usurped"), p.RunningAgent("Homeless")
	p.StopAgent(homeless.ID)
	p.settle()
	require.NoError(t, os.RemoveAll(p.AgentPath(homeless.ID)))
	orphan, unrecorded := p.orphan(), p.orphan()
	require.NoError(t, p.driver().Trash(t.Context(), unrecorded))
	foreign := []string{
		write(t, p.AgentPath(usurped.ID, "thesis")),
		write(t, p.AgentPath("it's\x1b mine", "thesis")),
		write(t, filepath.Join(p.Installation.Dir, "trash", "junk", "thesis")),
	}
	reported := []string{"in the place of “Usurped”", `it'\''s? mine' has no ownership record`, "junk' has no ownership record", "“Homeless”"}

	p.expect(false, append(reported, orphan, unrecorded)...)
	assert.DirExists(t, p.AgentPath(orphan), "looking changes nothing")

	p.shutDown()
	found := p.expect(true, append(reported, orphan, unrecorded)...)
	assert.True(t, found[orphan].Repaired)
	assert.True(t, found[unrecorded].Repaired)
	assert.NoDirExists(t, p.AgentPath(orphan))
	assert.FileExists(t, filepath.Join(p.Trashed(orphan)[0], "home", "notes"))
	for _, path := range foreign {
		assert.FileExists(t, path)
	}
	p.expect(false, reported...)

	later := apptest.New(t, apptest.Options{DataDir: p.Installation.Dir, WithoutSchema: true})
	assert.Equal(t, 2, later.Count(`audit_events WHERE action = 'repair' AND actor_id = ?`, access.Host.ID))
	later.Exec(`UPDATE deletions SET purge_at = '2001-01-01 00:00:00'`)
	require.NoError(t, later.Tidy(t.Context()))
	require.Eventually(t, func() bool { return len(later.Trashed(orphan))+len(later.Trashed(unrecorded)) == 0 }, patience, tick)
}

func TestRepairTakesALivingAgentsStorageOutOfTheTrash(t *testing.T) {
	p := newPatient(t, apptest.Options{})
	a := p.RunningAgent("Wren")
	notes := write(t, p.InWorkspace(a.ID, "notes"))
	p.settle()
	p.shutDown()
	require.NoError(t, p.driver().Trash(t.Context(), a.ID))

	p.expect(true, "its storage is in the trash")

	assert.FileExists(t, notes)
	p.expect(false)
}

func TestRepairEndsOnlyMarkedProcesses(t *testing.T) {
	p := newPatient(t, apptest.Options{})
	running, stopped, nobody := p.RunningAgent("Running"), p.Agent("Stopped"), naming.NewID("agt")
	p.settle()
	ends := []func() error{
		linger(t, p.AgentPath(running.ID, "home")), linger(t, p.AgentPath(stopped.ID, "home")), linger(t, p.AgentPath(nobody, "home")),
	}
	elsewhere := newStranger(t, nobody)

	p.expect(false, "“Stopped”", nobody)

	p.shutDown()
	for _, f := range p.expect(true, "“Stopped”", nobody) {
		assert.True(t, f.Repaired)
	}
	for _, ended := range ends {
		require.EqualError(t, ended(), "signal: killed")
	}
	survey, err := elsewhere.Survey(t.Context())
	require.NoError(t, err)
	assert.Len(t, survey.Processes, 1, "the process of another data directory lives")

	linger(t, p.AgentPath(running.ID, "home"))
	p.expect(false, "has outlived its server")
}

// newStranger starts a process of the same Agent ID in another data directory.
func newStranger(t *testing.T, agentID string) *local.Driver {
	t.Helper()
	driver, err := local.New(local.Options{DataDir: t.TempDir()})
	require.NoError(t, err)
	at, err := driver.Place(t.Context(), agentID)
	require.NoError(t, err)
	linger(t, at.Home)
	return driver
}

func TestRepairRevokesTheTokensAndGrantsOfNobody(t *testing.T) {
	p := newPatient(t, apptest.Options{})
	a, ctx := p.Agent("Stopped"), t.Context()
	require.NoError(t, p.Agents.IssueToken(ctx, a.ID))
	require.NoError(t, p.Agents.Grant(ctx, p.Admin, a))
	require.NoError(t, p.Access.Bind(ctx, a.ServicePrincipalID, access.AgentGrant, access.Secret(p.Namespace, p.Secret("Other", "sk-other-12345").ID)))
	require.NoError(t, p.Access.Bind(ctx, p.Admin.ID, access.Owner, access.Agent(p.Namespace, naming.NewID("agt"))))
	_, err := p.Access.AddPrincipal(ctx, access.OfAgent, p.Namespace, "Ghost")
	require.NoError(t, err)
	p.shutDown()

	for _, f := range p.expect(true, "still has its token", "belongs to no Agent", "does not exist", "is not bound to") {
		assert.True(t, f.Repaired, f.Problem)
	}

	p.expect(false)
	later := apptest.New(t, apptest.Options{DataDir: p.Installation.Dir, WithoutSchema: true})
	assert.Equal(t, 1, later.Count(`access_bindings WHERE subject_id = ?`, a.ServicePrincipalID), "it keeps the grant on its own key")
}

func TestNothingIsRepairedOnTheWordOfADamagedDatabase(t *testing.T) {
	p := newPatient(t, apptest.Options{})
	garbled, orphan := p.Secret("Garbled", "sk-garbled-12345"), p.orphan()
	p.Exec(`UPDATE secrets SET sealed_value = randomblob(80)`)
	p.Exec(`PRAGMA foreign_keys = OFF`)
	p.Exec(`INSERT INTO initial_files VALUES ('agt_gone', 'SOUL.md', '')`)
	require.NoError(t, os.Chmod(filepath.Join(p.Installation.Dir, installation.KeyFile), 0o644))
	p.shutDown()

	p.expect(true, "initial_files has 1 reference", garbled.ID, "Other users may read", orphan)

	assert.DirExists(t, p.AgentPath(orphan))
}

func TestToolsNamesWhatIsMissingAndInstallsNothing(t *testing.T) {
	cache := &toolchain.Cache{Dir: filepath.Join(t.TempDir(), "cache")}
	t.Setenv("PATH", "")
	driver, err := local.New(local.Options{DataDir: t.TempDir(), Bubblewrap: cache.InstalledBubblewrap})
	require.NoError(t, err)

	tools, sandbox := doctor.Tools(t.Context(), cache), doctor.Sandbox(t.Context(), driver, local.IsolationAuto)

	assert.Equal(t, 3, tools.Problems(), "Agents find git without a PATH")
	assert.Contains(t, tools.String(), "Codex is missing, or does not run\n         Fix: Run “berth runtime install”")
	assert.Contains(t, sandbox.String(), "Install the bubblewrap package")
	assert.NoDirExists(t, cache.Dir)
}
