package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/gitproxy/gittest"
	"berth/internal/manager/managertest"
	"berth/internal/manager/policy"
	"berth/internal/repository"
	"berth/web/api/apitest"
)

const (
	managerDelete = "Delete a worktree"
	managerCreate = "Create a worktree"
)

func verdictsOf(a agent.Agent) (verdicts []policy.Verdict) {
	for _, action := range policy.Actions() {
		verdicts = append(verdicts, a.ManagerPermissions.For(action))
	}
	return verdicts
}

func TestManagerPermissionsAppearWithARepositoryAndAreCarriedByEditsAndCopies(t *testing.T) {
	s := newSite(t)
	s.offer("api", repository.Read)
	f := s.filledForm()
	assert.False(t, f.Has("#manager"))

	f.withRepositories("api")
	assert.Equal(t, "ask", f.Value(managerDelete))
	f.Fill("API key", apptest.Key).Choose(managerDelete, "Deny").Choose(managerCreate, "Allow")
	a := f.create()
	want := []policy.Verdict{policy.Allow, policy.Allow, policy.Ask, policy.Ask, policy.Ask, policy.Deny}
	assert.Equal(t, want, verdictsOf(a))

	tab := s.Browser(s.Admin).Open("/agents/" + a.ID + "/repositories")
	assert.Equal(t, []string{"Allow", "Allow", "Ask first", "Ask first", "Ask first", "Deny"}, tab.Texts("#manager dd"))
	copied := s.Browser(s.Admin).Open("/agents/"+a.ID+"/configuration").Press("Duplicate").Tick("Deploy now", false)
	assert.Equal(t, want, verdictsOf(form{copied, s}.create()))

	edit := form{tab.Press("Edit"), s}
	edit.Choose(managerCreate, "Ask first")
	s.SetManagerPermissions(a.ID, policy.Rules{"*": policy.Deny})
	edit.Press("Save changes")
	assert.Contains(t, edit.Text(".diff"), "List its worktrees: Deny", "another's change is not overwritten unseen")
}

func TestAnEditKeepsRulesThatTheFormDidNotTouch(t *testing.T) {
	s := newSite(t)
	s.offer("api", repository.Read)
	a := s.Agent("Wren")
	s.SetRepositories(a.ID, repository.Read, "api")

	for _, rules := range []policy.Rules{{}, {"*": policy.Deny, "list": policy.Allow}} {
		s.SetManagerPermissions(a.ID, rules)
		edit := form{s.Browser(s.Admin).Open("/agents/" + a.ID + "/repositories").Press("Edit"), s}
		edit.Press("Save changes")
		assert.Equal(t, rules, edit.shownAgent().ManagerPermissions)
	}
}

func TestARequestIsShownOnlyToOperatorsAndIsDecidedWithoutJavaScript(t *testing.T) {
	s := newSite(t)
	s.Repository("api", gittest.New(t).Repo("api").URL)
	a, other := s.RunningAgentWith("<b>Wren", repository.Read, "api"), s.Agent("Heron")
	answer := managertest.Connect(t, s.Site, a.ID).Begin(t.Context(), policy.Create, managertest.Args{"repository": "api", "task": "<i>Fix</i> the tides"})
	s.AwaitRequests(a.ID, 1)

	viewer := s.Browser(s.person(access.Viewer))
	for _, path := range []string{"/approvals", "/agents/" + a.ID} {
		assert.False(t, viewer.Open(path).Has(".request, #waiting-count:not([hidden])"), path)
	}
	operator := s.Browser(s.Actor("Grace", access.Operator, access.Namespace(s.Namespace)))
	assert.False(t, operator.Open("/agents/"+other.ID).Has("#waiting"), "an Agent that has no tool costs no polling")
	assert.Equal(t, "1 waiting", operator.Text("#waiting-count"))
	for _, path := range []string{"/agents/" + a.ID + "/chat", "/approvals"} {
		assert.Equal(t, "<b>Wren asks: Create a worktree", operator.Open(path).Text(".request h2"))
		assert.Equal(t, "<i>Fix</i> the tides", operator.Text(".request pre"))
	}

	operator.Press("Approve")

	assert.Contains(t, operator.Text("[role=status]"), "Approved the request of <b>Wren")
	assert.Contains(t, operator.Text("#waiting"), "Nothing is waiting")
	require.False(t, (<-answer).IsError)
}

func TestAPageThatAsksForRequestsIsNotSentToSignIn(t *testing.T) {
	s := newSite(t)

	reply := apitest.New(t, s.URL).With("HX-Request", "true").Get("/console/approvals/waiting?namespace=" + s.Namespace).Expect(http.StatusOK)

	assert.Empty(t, reply.Header.Get("HX-Redirect"))
	assert.Equal(t, "delete", reply.Header.Get("HX-Reswap"))
}
