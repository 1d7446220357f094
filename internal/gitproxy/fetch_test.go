package gitproxy_test

import (
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/checkout"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
	"berth/internal/secret"
	"berth/web/api/apitest"
)

const refs = "/info/refs?service=git-upload-pack"

func TestShallowAndPartialClonesWorkInEachProtocolVersion(t *testing.T) {
	f := newFixture(t)
	f.upstream.Commit("main", map[string]string{"README.md": "Second\n"})
	a := f.RunningAgentWith("Triage", repository.Contribute, "api")

	for version, greeting := range map[string]string{"0": "symref=HEAD:refs/heads/main", "2": "git< version 2"} {
		output, succeeded := f.git(a, `url=$(git remote get-url origin); cd "$(mktemp -d)"; git config --global protocol.version `+version+`
			GIT_TRACE_PACKET=1 git clone -q --depth 1 "$url" shallow
			echo "commits: $(git -C shallow rev-list --count HEAD)"
			git clone -q --filter=blob:none "$url" partial
			echo "missing: $(git -C partial rev-list --objects --missing=print HEAD | grep -c '^?')"
			echo "fetched: $(git -C partial show HEAD~:README.md)"
			cd shallow; commit `+version+`; git push -q origin HEAD:refs/heads/${own}v`+version)
		require.True(t, succeeded, output)
		for _, expected := range []string{greeting, "commits: 1", "missing: 1", "fetched: # api"} {
			assert.Contains(t, output, expected, "version "+version)
		}
		assert.Contains(t, f.upstream.Branches(), repository.BranchPrefix(a.ID)+"v"+version)
	}
}

func TestOnlyABoundAgentsOwnTokenReachesARepository(t *testing.T) {
	f := newFixture(t)
	docs := f.Repository("docs", f.host.Repo("docs").URL)
	a, other := f.RunningAgentWith("Triage", repository.Full, "api"), f.RunningAgentWith("Writer", repository.Full, "docs")
	othersToken, err := f.Agents.Token(t.Context(), other.ID)
	require.NoError(t, err)
	asked := f.host.Requests()

	const noAccess = "remote: This Agent has no access to that repository"
	for script, reason := range map[string]string{
		`git ls-remote ` + checkout.Remote(f.URL, docs.ID):                                                noAccess,
		`git ls-remote ` + checkout.Remote(f.URL, "repo_none"):                                            noAccess,
		`XDG_CONFIG_HOME=/none git -c http.extraHeader="Authorization: Bearer ` + othersToken + `" fetch`: noAccess,
		`XDG_CONFIG_HOME=/none git -c http.extraHeader="Authorization: Bearer made-up" fetch`:             "remote: Berth does not know this token",
	} {
		output, succeeded := f.git(a, script)
		assert.False(t, succeeded, script)
		assert.Contains(t, output, reason, script)
	}
	anonymous := apitest.New(t, checkout.Remote(f.URL, f.api.ID))
	assert.Equal(t, http.StatusUnauthorized, anonymous.Do(http.MethodGet, refs, nil).Status)
	assert.Equal(t, http.StatusUnauthorized, anonymous.WithKey(f.APIKey(f.Admin)).Do(http.MethodGet, refs, nil).Status, "a person's key is not an Agent's token")
	for _, path := range []string{"/HEAD", "/info/refs", "/objects/info/packs", "/git-upload-pack", "/info/lfs/objects/batch"} {
		assert.Equal(t, http.StatusNotFound, f.as(a).Do(http.MethodGet, path, nil).Status, path)
	}
	assert.Equal(t, asked, f.host.Requests())
	assert.Equal(t, 3, f.Count(`audit_events WHERE action = 'fetch' AND outcome = 'refused'`))
}

func TestNarrowingCountsAtTheNextRequestAndWideningAtTheNextDeploy(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgentWith("Triage", repository.Contribute, "api")
	can := func() (abilities []string) {
		for _, each := range [][2]string{
			{"fetch", `git fetch`}, {"own", `commit; git push origin HEAD:refs/heads/${own}work`}, {"main", `commit; git push origin HEAD:main`},
		} {
			if _, succeeded := f.git(a, each[1]); succeeded {
				abilities = append(abilities, each[0])
			}
		}
		return abilities
	}
	permit := func(profiles ...repository.Profile) {
		_, err := f.Repositories.Update(t.Context(), f.Admin, f.Namespace, f.api.ID, repository.Patch{AllowedProfiles: &profiles})
		require.NoError(t, err)
	}

	f.SetRepositories(a.ID, repository.Full, "api")
	assert.Equal(t, []string{"fetch", "own"}, can(), "saved, and not deployed")
	wide := f.Deploy(a.ID)
	assert.Equal(t, []string{"fetch", "own", "main"}, can())

	permit(repository.Read)
	assert.Equal(t, []string{"fetch"}, can(), "the repository permits less")
	permit(repository.Profiles()...)
	f.SetRepositories(a.ID, repository.Read, "api")
	assert.Equal(t, []string{"fetch"}, can(), "the Agent asks for less")

	back, err := f.Deployments.RollBack(t.Context(), f.Admin, f.Namespace, a.ID, wide.ID)
	require.NoError(t, err)
	assert.Equal(t, repository.Read, f.AwaitVersion(a.ID, back.ID).Repositories[0].Profile, "rolling back gives nothing back")
	f.SetRepositories(a.ID, repository.Read)
	assert.Empty(t, can(), "the repository is removed")
}

func TestStoppingAnAgentEndsItsToken(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgentWith("Triage", repository.Read, "api")
	before := f.as(a)
	require.Equal(t, http.StatusOK, before.Do(http.MethodGet, refs, nil).Status)

	_, err := f.Deployments.Stop(t.Context(), f.Admin, f.Namespace, a.ID)
	require.NoError(t, err)
	assert.Equal(t, http.StatusForbidden, before.Do(http.MethodGet, refs, nil).Status)

	f.AwaitStatus(a.ID, agent.Stopped)
	require.Nil(t, f.Deploy(a.ID).Error)
	assert.Equal(t, http.StatusForbidden, before.Do(http.MethodGet, refs, nil).Status)
	output, succeeded := f.git(a, `git fetch`)
	assert.True(t, succeeded, output)
}

func TestTheUpstreamTokenIsNowhereWithinTheAgentsReach(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgentWith("Triage", repository.Contribute, "api")
	output, succeeded := f.git(a, `commit; GIT_TRACE_CURL=1 GIT_TRACE_REDACT=0 git push origin HEAD:refs/heads/${own}work; env; git config --list`)
	require.True(t, succeeded, output)

	// The host repeats a token that it rejects.
	const wrong = "ghp_replaced0000000000"
	_, err := f.Secrets.Update(t.Context(), f.Admin, f.Namespace, f.api.SecretID(), secret.Patch{Value: new(wrong)})
	require.NoError(t, err)
	refusal, succeeded := f.git(a, `GIT_TRACE_CURL=1 git fetch`)
	assert.False(t, succeeded)
	assert.Contains(t, refusal, "remote: The repository's host rejected its token")

	ownToken, err := f.Agents.Token(t.Context(), a.ID)
	require.NoError(t, err)
	isStored := func(text string) bool {
		return exec.CommandContext(t.Context(), "grep", "-rqF", text, f.AgentPath(a.ID)).Run() == nil
	}
	require.True(t, isStored(ownToken), "the search finds what is there")
	require.Contains(t, output, ownToken)
	for _, token := range []string{gittest.Token, wrong, basic(gittest.Token), basic(wrong)} {
		assert.False(t, isStored(token))
		assert.NotContains(t, output+refusal+f.Logs.String(), token)
	}
	assert.NotContains(t, f.Runtime.Launches()[0].Secrets(), gittest.Token, "the runtime is not given it")
}

// basic is a token as it is sent.
func basic(token string) string {
	r := http.Request{Header: http.Header{}}
	r.SetBasicAuth("x-access-token", token)
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Basic ")
}

func TestAPackIsPassedOnAsItArrivesAndABrokenOneStaysBroken(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgentWith("Triage", repository.Read, "api")
	token, err := f.Agents.Token(t.Context(), a.ID)
	require.NoError(t, err)
	// Each side waits for the other, which a proxy that buffers would never let happen.
	sending, send := io.Pipe()
	received := make(chan struct{})
	f.host.Intercept(func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, http.NewResponseController(w).EnableFullDuplex())
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		_, _ = io.CopyN(w, r.Body, 8<<10)
		assert.NoError(t, http.NewResponseController(w).Flush())
		<-received
		panic(http.ErrAbortHandler)
	})
	go func() { _, _ = send.Write(make([]byte, 64<<10)) }()

	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, checkout.Remote(f.URL, f.api.ID)+"/git-upload-pack", sending)
	require.NoError(t, err)
	request.SetBasicAuth("anyone", token)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	_, err = io.CopyN(io.Discard, reply.Body, 8<<10)
	require.NoError(t, err)

	close(received)
	require.NoError(t, send.Close())
	_, err = io.ReadAll(reply.Body)
	assert.Error(t, err)
}
