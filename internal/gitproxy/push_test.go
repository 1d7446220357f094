package gitproxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/db"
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

func TestReadCannotPush(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgentWith("Triage", repository.Read, "api")

	output, succeeded := f.git(a, `git fetch; commit; git push origin HEAD:refs/heads/${own}work`)
	assert.False(t, succeeded)
	assert.Contains(t, output, "remote: This Agent has Read access to “api”, so it cannot push")

	// A client need not ask for the refs first.
	reply := f.post(a, "git-receive-pack", deleting(f.upstream.Git("rev-parse", "main"), "refs/heads/main"))
	assert.Equal(t, http.StatusForbidden, reply.Status)
	assert.Equal(t, []string{"main"}, f.upstream.Branches())
}

func TestFullPushesAnywhereAndEachPushIsAudited(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgentWith("Triage", repository.Full, "api")
	before := f.upstream.Git("rev-parse", "--short=10", "main")

	output, succeeded := f.git(a, `commit; git tag v1; git push -o ci.skip origin main v1`)
	require.True(t, succeeded, output)
	after := f.upstream.Git("rev-parse", "--short=10", "v1")
	assert.Equal(t, after, f.upstream.Git("rev-parse", "--short=10", "main"))
	f.SetRepositories(a.ID, repository.Contribute, "api")
	_, succeeded = f.git(a, `git push origin :v1`)
	assert.False(t, succeeded)

	records, err := db.All(t.Context(), f.DB, db.Column[string], `
		SELECT concat_ws(' | ', actor_name, target_name, outcome, detail) FROM audit_events WHERE actor_id = ? AND action = 'push' ORDER BY id`,
		a.ServicePrincipalID)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"Triage | api | succeeded | Sent to the host: move refs/heads/main from " + before + " to " + after + ", create refs/tags/v1 at " + after,
		"Triage | api | refused | Beyond Contribute: delete refs/tags/v1",
	}, records)
}

func TestAPushThatCannotBeAuditedIsNotSent(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgentWith("Triage", repository.Contribute, "api")
	f.FailWrites("INSERT ON audit_events")

	_, succeeded := f.git(a, `git push origin HEAD:refs/heads/${own}work`)
	assert.False(t, succeeded)
	assert.Equal(t, []string{"main"}, f.upstream.Branches())
}

func TestAPushThatTheHostMightReadOtherwiseIsNotSent(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgentWith("Triage", repository.Contribute, "api")
	head, own := f.upstream.Git("rev-parse", "main"), "refs/heads/"+repository.BranchPrefix(a.ID)
	allowed := strings.TrimSuffix(deleting(head, own+"x"), "0000")
	asked := f.host.Requests()

	for name, body := range map[string]string{
		"a second command in one line": deleting(head, own+"x\n"+head+" "+zeros+" refs/heads/main"),
		"a delimiter before another":   allowed + "0001" + deleting(head, "refs/heads/main"),
		"a signed push":                packet("push-cert\x00report-status") + deleting(head, own+"x"),
		"no end":                       allowed,
		"too many refs":                strings.Repeat(allowed, 40_000) + "0000",
		"not git at all":               "hello",
	} {
		assert.Equal(t, http.StatusBadRequest, f.post(a, "git-receive-pack", body).Status, name)
	}
	assert.Contains(t, f.post(a, "git-receive-pack", deleting(head, own+"../../main")).Body, "ng "+own+"../../main Contribute access")
	assert.Equal(t, asked, f.host.Requests())
}

var zeros = strings.Repeat("0", 40)

func packet(line string) string { return fmt.Sprintf("%04x%s", len(line)+4, line) }

// deleting is a whole push that deletes a ref.
func deleting(from, ref string) string {
	return packet(from+" "+zeros+" "+ref+"\x00report-status") + "0000"
}
