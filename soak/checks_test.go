package soak

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	strangerID = "agt_00000000-0000-4000-8000-000000000000"
	strayID    = "wt_00000000-0000-4000-8000-000000000000"
)

// scene is a site with one running Agent that has a worktree, for a test to tamper with.
type scene struct {
	*client
	worktreeID string
}

func newScene(t *testing.T) scene {
	c := newSite(t, Options{Clients: 1}).clients[0]
	require.NoError(t, c.create())
	require.NoError(t, c.call("PATCH", c.path(), object{"repositoryAccess": object{"repositories": []object{{"repositoryRef": repositoryRef}}}}, nil))
	require.NoError(t, c.deploy())
	require.Empty(t, c.settle())
	require.NoError(t, c.createWorktree())
	require.NoError(t, c.chat())
	require.NoError(t, c.replaceSecret())
	require.Empty(t, c.settle())
	return scene{c, namesIn(c.agentPath(c.agentID, "workspace", "worktrees"))[0]}
}

// inspect runs every check once.
func (s scene) inspect(said claims) []violation {
	seen := s.look()
	return slices.Concat(s.broken(said, seen), s.orphans(said, seen))
}

func (s scene) claims() claims {
	said, err := s.askUntilAtRest()
	require.NoError(s.t, err)
	return said
}

// Each of these returns what undoes it.

func (s scene) alter(statement, undo string) func() {
	run := func(statement string) {
		_, err := s.query(statement)
		require.NoError(s.t, err)
	}
	run(statement)
	return func() { run(undo) }
}

func (s scene) plant(path, text string) func() {
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o600))
	return func() { require.NoError(s.t, os.Remove(path)) }
}

func (s scene) hide(path string) func() {
	aside := filepath.Join(s.dataDir, "aside")
	require.NoError(s.t, os.Rename(path, aside))
	return func() { require.NoError(s.t, os.Rename(aside, path)) }
}

func (s scene) spawn(agentID, name string) func() {
	process := exec.CommandContext(s.t.Context(), "/bin/sh", "-c", "echo; read line", name)
	process.Env = []string{"HOME=" + s.agentPath(agentID, "home")}
	input, err := process.StdinPipe()
	require.NoError(s.t, err)
	output, err := process.StdoutPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, process.Start())
	_, err = output.Read(make([]byte, 1))
	require.NoError(s.t, err)
	return func() {
		require.NoError(s.t, input.Close())
		require.Error(s.t, process.Wait(), "its input has ended")
	}
}

func (s scene) mustCall(method, path string, body object) (made resource) {
	require.NoError(s.t, s.call(method, path, body, &made))
	return made
}

func TestEachCheckNoticesWhatItIsFor(t *testing.T) {
	s := newScene(t)
	branches := s.clonePath(s.agentID, ".git", "refs", "heads", "berth", s.agentID)
	for _, c := range []struct {
		breach   breach
		evidence string
		tamper   func() (undo func())
	}{
		{lostWrite, "the name", func() func() {
			return s.alter(`UPDATE agents SET name = '-' || name`, `UPDATE agents SET name = substr(name, 2)`)
		}},
		{lostWrite, "the Configuration", func() func() {
			return s.alter(`UPDATE configurations SET values_json = replace(values_json, 'model-', 'older-')`,
				`UPDATE configurations SET values_json = replace(values_json, 'older-', 'model-')`)
		}},
		{lostWrite, "the version", func() func() {
			return s.alter(`UPDATE revisions SET status = 'failed'`, `UPDATE revisions SET status = 'succeeded'`)
		}},
		{lostWrite, "the chat turn", func() func() {
			return s.alter(`UPDATE chat_turns SET reply = ''`, `UPDATE chat_turns SET reply = 'Back'`)
		}},
		{lostWrite, "its generation", func() func() {
			return s.alter(`UPDATE secrets SET generation = generation - 1`, `UPDATE secrets SET generation = generation + 1`)
		}},
		{lostWrite, "the workspace file", func() func() { return s.hide(s.agentPath(s.agentID, "workspace", workspaceFile)) }},
		{notWhole, "its clone", func() func() { return s.hide(s.clonePath(s.agentID, "README.md")) }},
		{notWhole, "part of the worktree", func() func() { return s.hide(filepath.Join(branches, s.worktreeID)) }},
		{notWhole, "an Owner", func() func() {
			return s.alter(`UPDATE access_bindings SET scope_id = '-' || scope_id WHERE scope_kind = 'agent'`,
				`UPDATE access_bindings SET scope_id = substr(scope_id, 2) WHERE scope_kind = 'agent'`)
		}},
		{orphan, "read line", func() func() { return s.spawn(strangerID, "sh") }},
		{orphan, "read line", func() func() { return s.spawn(s.agentID, "sh") }},
		{orphan, "the directory agents/", func() func() { return s.plant(s.agentPath(strangerID), "") }},
		{orphan, "in the trash", func() func() { return s.plant(filepath.Join(s.dataDir, "trash", strangerID+".whole"), "") }},
		{orphan, "the branch of " + strayID, func() func() { return s.plant(filepath.Join(branches, strayID), "") }},
		{orphan, ".incoming", func() func() { return s.plant(s.clonePath(s.agentID)+".incoming", "") }},
		{orphan, "the Configuration", func() func() {
			made := s.mustCall("POST", "/configurations", s.plan().configuration)
			return func() { require.NoError(t, s.call("DELETE", "/configurations/"+made.ID, nil, nil)) }
		}},
		{orphan, "the grant", func() func() {
			return s.alter(`INSERT INTO access_bindings VALUES ('stray', 'sys_cleanup', 'role_owner', 'agent', '`+strangerID+`', NULL)`,
				`DELETE FROM access_bindings WHERE id = 'stray'`)
		}},
		{leak, "in the file", func() func() { return s.plant(s.agentPath(s.agentID, "logs", "spilled"), modelKey) }},
		{leak, "on the command line", func() func() { return s.spawn(s.agentID, modelKey) }},
		{falseSuccess, "it is deleted", func() func() {
			s.witness()("it is deleted", s.isGone)
			return func() {}
		}},
	} {
		undo := c.tamper()
		assertFound(t, s.inspect(s.claims()), c.breach, c.evidence)
		undo()
		require.Empty(t, s.inspect(s.claims()), "after %q was undone", c.evidence)
	}

	// These cannot be undone.
	s.mustCall("PATCH", "/secrets/"+s.bound.ID, object{"name": modelKey})
	assertFound(t, s.takeNoticed(), leak, "in the reply to PATCH")
	s.alter(`CREATE TRIGGER spill BEFORE UPDATE ON agents BEGIN SELECT RAISE(ABORT, '`+modelKey+`'); END`, "")
	require.Error(t, s.rename())
	said := s.claims()
	s.server.Load().kill()
	found := s.takeNoticed()
	assertFound(t, found, leak, "in Berth's log")
	assertFound(t, found, unexplained, "500")
	require.True(t, until(func() bool { return s.look().of(s.agentID).runtimes == 0 }))
	assertFound(t, s.falseClaims(said, s.look()), falseSuccess, "has 0 runtimes")
}

func assertFound(t *testing.T, found []violation, want breach, evidence string) {
	t.Helper()
	assert.True(t, slices.ContainsFunc(found, func(v violation) bool { return v.breach == want && strings.Contains(v.evidence, evidence) }),
		"no %s with %q in %v", want, evidence, found)
}
