package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/gitproxy/gittest"
	"berth/internal/provider/providertest"
	"berth/internal/workspace"
)

// findTokens prints each token in any environment that the Agent can read, or in
// git's settings. Its own shows that it looked. The command is kept in the Agent's
// files, so it cannot spell the token out.
var findTokens = `{ env; cat /proc/*/environ; git config --list; } 2>/dev/null | grep -aoE '` + gittest.Token[:8] + `[a-z0-9]+|berth-agent-' | sort -u`

// filesWith lists those beneath dir that hold text.
func filesWith(t *testing.T, dir, text string) (found []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		// The runtime is at work, and its files come and go.
		if entry != nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
				found = append(found, path)
			}
		}
		return nil
	}))
	return found
}

// pushFromAWorktree goes from a new Installation to a branch upstream. The
// model's commands name no directory, so they work only if the runtime is in it.
func pushFromAWorktree(t *testing.T, harness string) {
	t.Helper()
	const task = "Add a greeting to the README, and push it"
	upstream := gittest.New(t).Repo("api")
	openAI := providertest.New(t, providertest.Options{Key: apptest.Key})
	berth := startServer(t, "--openai-url", openAI.URL)
	p := newPage(t)
	p.createAdministrator(berth.welcomeLink)
	p.click("Secrets")
	p.click("Create Secret")
	p.fill("Secret name", "Git token")
	p.fill("Value", gittest.Token)
	p.click("Create Secret")
	p.see("Git token")
	p.click("Repositories")
	p.click("Register repository")
	p.fill("Repository name", "api")
	p.fill("URL", upstream.URL)
	p.fill("Token Secret (optional)", "Git token")
	p.click("Register repository")
	p.seeIn("h1", "api")

	p.click("Agents")
	p.see("No Agents yet")
	p.startAgent()
	p.click(harness)
	p.seeIn("#summary", harness)
	p.complete("Wren")
	p.click("api ")
	p.choose("Default profile", "Contribute")
	p.seeIn("#summary", "api · Contribute")
	p.click("Create Agent")
	p.see("Open chat")

	p.click("Worktrees")
	p.click("Create worktree")
	p.fill("Worktree name", "Greeting")
	p.fill("First prompt (optional)", task)
	openAI.Script(providertest.Shell(`echo 'Hello from Wren' >>README.md && git commit -qam Greet && git push`), providertest.Text("Pushed it"))
	p.click("Create worktree")
	p.seeIn(".turn[data-state=answered] .reply", "Pushed it")
	branch := read[string](p, `words(document.getElementById("branch"))`)
	require.Equal(t, []string{branch, "main"}, upstream.Branches(), openAI.LastRequest().ToolOutput())
	assert.Equal(t, "# api\nHello from Wren", upstream.Git("show", branch+":README.md"))
	assert.Contains(t, openAI.LastRequest().Body, "its branch is "+branch)
	assert.Contains(t, openAI.LastRequest().Body, strings.SplitN(workspace.Defaults()["SOUL.md"], "\n", 4)[2], "the workspace files still count")

	openAI.Script(providertest.Shell(`git branch --show-current; ` + findTokens))
	p.chat("Find the token", providertest.Greeting)
	assert.Contains(t, openAI.LastRequest().Body, task, "the session remembers")
	found := openAI.LastRequest().ToolOutput()
	assert.Contains(t, found, branch)
	assert.Contains(t, found, "berth-agent-")
	assert.NotContains(t, found, gittest.Token)
	agents := filepath.Join(berth.data, "agents")
	assert.NotEmpty(t, filesWith(t, agents, "Hello from Wren"))
	assert.Empty(t, filesWith(t, agents, gittest.Token))
	assert.NotContains(t, berth.log.String(), gittest.Token)

	p.click("Worktrees")
	p.seeIn("#board .worktree", "1 ahead, 0 behind")
	p.click("1 file changed")
	p.seeIn(`.patch [data-tone="good"]`, "+Hello from Wren")
}

func TestCodexPushesABranchFromAWorktreeWithoutTheToken(t *testing.T) {
	t.Parallel()
	pushFromAWorktree(t, "Codex")
}
