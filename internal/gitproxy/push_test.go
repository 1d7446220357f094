package gitproxy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/repository"
)

func TestContributePushesOnlyToTheAgentsOwnBranches(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgentWith("Triage", repository.Contribute, "api")
	prefix, others := repository.BranchPrefix(a.ID), repository.BranchPrefix(f.Agent("Other").ID)+"work"
	f.upstream.Git("branch", others, "main")
	before := f.upstream.Git("for-each-ref")

	onlyOwn := "Contribute access can change only branches under " + prefix
	for script, reason := range map[string]string{
		`git push origin HEAD:main`:                              onlyOwn,
		`git push origin :` + others:                             onlyOwn,
		`git push --force origin HEAD:` + others:                 onlyOwn,
		`git push origin HEAD:refs/tags/${own}v1`:                onlyOwn,
		`git push origin HEAD:refs/heads/${own%/}-too`:           onlyOwn,
		`git push origin HEAD:refs/heads/${own}ok HEAD:main`:     "not sent, because another ref of this push was refused",
		`git push -o auto_merge origin HEAD:refs/heads/${own}ok`: "Contribute access cannot send push options",
		// Past http.postBuffer, git probes first and then streams.
		`head -c 3000000 /dev/urandom >big; git add big; commit; git push origin HEAD:main`: onlyOwn,
	} {
		output, succeeded := f.git(a, "commit; "+script)
		assert.False(t, succeeded, script)
		assert.Contains(t, output, "[remote rejected]", script)
		assert.Contains(t, output, reason, script)
	}
	require.Equal(t, before, f.upstream.Git("for-each-ref"))

	output, succeeded := f.git(a, `git push origin HEAD:refs/heads/${own}kept HEAD:refs/heads/${own}dropped; git push origin :${own}dropped`)
	require.True(t, succeeded, output)
	assert.ElementsMatch(t, []string{"main", others, prefix + "kept"}, f.upstream.Branches())
	assert.Equal(t, "3000000", f.upstream.Git("cat-file", "-s", prefix+"kept:big"))
	assert.Equal(t, "Triage (Berth Agent)", f.upstream.Git("log", "-1", "--format=%an", prefix+"kept"))
}
