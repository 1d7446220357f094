package gittest

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Repo is a bare repository on a [Host].
type Repo struct {
	// URL ends in ".git".
	URL, Dir string

	tb testing.TB
}

// Empty makes a repository that has no commits.
func (h *Host) Empty(name, defaultBranch string) Repo {
	h.tb.Helper()
	r := Repo{URL: h.URL + "/" + name + ".git", Dir: filepath.Join(h.root, name+".git"), tb: h.tb}
	require.NoError(h.tb, os.MkdirAll(r.Dir, 0o700))
	r.Git("init", "--bare", "--template=", "--initial-branch", defaultBranch)
	r.Git("config", "uploadpack.allowFilter", "true")
	r.Git("config", "uploadpack.allowAnySHA1InWant", "true")
	r.Git("config", "receive.advertisePushOptions", "true")
	return r
}

// Repo makes a repository whose branch "main" has a README.md.
func (h *Host) Repo(name string) Repo {
	h.tb.Helper()
	r := h.Empty(name, "main")
	r.Commit("main", map[string]string{"README.md": "# " + name + "\n"})
	return r
}

// Commit adds files to a branch, or begins a branch with them.
func (r Repo) Commit(branch string, files map[string]string) {
	r.tb.Helper()
	var script strings.Builder
	fmt.Fprintf(&script, "commit refs/heads/%s\ncommitter Test <test@example.com> 1700000000 +0000\ndata 6\nChange\n", branch)
	if slices.Contains(r.Branches(), branch) {
		fmt.Fprintf(&script, "from refs/heads/%s^0\n", branch)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&script, "M 644 inline %s\ndata %d\n%s\n", name, len(files[name]), files[name])
	}
	git := Command(r.tb, r.Dir, "fast-import", "--quiet")
	git.Stdin = strings.NewReader(script.String())
	output, err := git.CombinedOutput()
	require.NoError(r.tb, err, "%s", output)
}

// Branches lists the repository's branches by name.
func (r Repo) Branches() []string {
	r.tb.Helper()
	return strings.Fields(r.Git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"))
}

// Git runs a command that must succeed in the repository, and returns its output.
func (r Repo) Git(args ...string) string {
	r.tb.Helper()
	output, err := Command(r.tb, r.Dir, args...).CombinedOutput()
	require.NoError(r.tb, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// Command is git in dir, with none of the machine's settings.
func Command(tb testing.TB, dir string, args ...string) *exec.Cmd {
	tb.Helper()
	git := exec.CommandContext(tb.Context(), "git", args...)
	git.Dir = dir
	git.Env = []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	return git
}
