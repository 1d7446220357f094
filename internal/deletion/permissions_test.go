package deletion_test

import (
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/compute/local"
	"berth/internal/deletion"
	"berth/internal/fault"
)

// The tests here change the user of the whole process, so they are not parallel.

const nobody = 65534

// serveUnprivileged starts a Berth that is not root, whoever runs the tests, with an Agent that has files.
func serveUnprivileged(t *testing.T) (site, agent.Agent) {
	t.Helper()
	if os.Getuid() == 0 {
		require.NoError(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { require.NoError(t, syscall.Seteuid(0)) })
	}
	s := serve(t, func(parts *app.Parts) {
		// The sandbox program may be in root's cache.
		driver, err := local.New(local.Options{DataDir: parts.Installation.Dir, Isolation: local.IsolationNone, OnChange: parts.Changes.Notify, Logger: slog.New(slog.DiscardHandler)})
		require.NoError(t, err)
		parts.Driver = driver
	})
	a := s.Agent("Triage")
	_, err := s.Driver.Place(t.Context(), a.ID)
	require.NoError(t, err)
	return s, a
}

// withSudo runs do with the rights of whoever runs the tests.
func withSudo(t *testing.T, do func()) {
	t.Helper()
	before := os.Geteuid()
	require.NoError(t, syscall.Seteuid(os.Getuid()))
	defer func() { require.NoError(t, syscall.Seteuid(before)) }()
	do()
}

// applyFix runs the command that a failure gives, as it stands.
func applyFix(t *testing.T, failure string) {
	t.Helper()
	command := regexp.MustCompile(`Run “sudo (.+)”, then try again`).FindStringSubmatch(failure)
	require.NotNil(t, command, failure)
	withSudo(t, func() {
		output, err := exec.CommandContext(t.Context(), "sh", "-c", command[1]).CombinedOutput()
		require.NoError(t, err, "%s", output)
	})
}

// blockedByPermissions has protect put something in the way of moving the Agent's
// directory, checks the failure and mends it as that says.
func blockedByPermissions(t *testing.T, protect func(s site, agentID string) (culprit string)) {
	t.Helper()
	throughEachDoor(t, func(t *testing.T, open func(site) door) {
		s, a := serveUnprivileged(t)
		door, culprit := open(s), protect(s, a.ID)

		status, message := door.ask(a.ID, false)

		require.Zero(t, status, message)
		require.Equal(t, deletion.StepTrash, s.AwaitDeletion(a.ID).Step)
		failed := door.read(a.ID)
		assert.Equal(t, deletion.Failed, failed.State)
		assert.Contains(t, failed.Failure, culprit+" belongs to ")
		assert.Equal(t, []string{"directory " + s.AgentPath(a.ID), "Berth's record of the Agent"}, failed.Remaining)
		assert.Regexp(t, `deletion blocked.*permission denied.*request_id=req_`, s.Logs.String())
		assert.Contains(t, s.Browser(s.Admin).Open("/agents").Text("#results"), "Deletion blocked")
		s.api().Post("/agents/"+a.ID+"/deploy", nil).Refused(fault.AgentDeleting)
		s.api().Get("/agents/" + a.ID + "/deletion-preview").Expect(http.StatusOK)

		applyFix(t, failed.Failure)
		door.retry(a.ID)
		s.AwaitDeletion(a.ID)
		assert.Equal(t, deletion.Progress{State: deletion.Deleted}, door.read(a.ID))
		s.AssertVacated(a.ID)
	})
}

func TestADirectoryThatCannotBeMovedBlocksUntilTheStatedFix(t *testing.T) {
	for _, protected := range []string{"agents", "trash"} {
		t.Run(protected, func(t *testing.T) {
			blockedByPermissions(t, func(s site, _ string) string {
				culprit := filepath.Join(s.Installation.Dir, protected)
				require.NoError(s.t, os.Chmod(culprit, 0o500))
				return culprit
			})
		})
	}
}

func TestAPurgeCopesWithAReadOnlyModuleCache(t *testing.T) {
	s, a := serveUnprivileged(t)
	module := s.AgentPath(a.ID, "home", "go", "pkg", "mod", "example.com@v1")
	require.NoError(t, os.MkdirAll(module, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(module, "go.mod"), nil, 0o400))
	require.NoError(t, filepath.WalkDir(s.AgentPath(a.ID, "home"), func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, 0o500) }))
	s.DeleteAgent(a.ID)

	doors["API"](s).purge(a.ID)

	assert.Zero(t, s.AwaitPurge(a.ID))
	assert.Empty(t, s.Trashed(a.ID))
}
