package api_test

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
)

func TestAProgramGetsExactlyOneRoleOnOneAgent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	admin, shared, other := s.as(access.NamespaceAdmin), s.Agent("Triage").ID, s.Agent("Other").ID
	create := func(path string, body any) string {
		client := admin.With(idempotencyKey, path)
		first := client.Post(s.ns+path, body).Expect(http.StatusCreated)
		assert.Equal(t, first.JSON("data"), client.Post(s.ns+path, body).JSON("data"))
		return first.Text("data.id")
	}
	role := create("/iam/roles", `{"permissions":[{"action":"read","resourceKind":"agent"}]}`)
	robot := create("/iam/service-principals", `{}`)
	binding := create("/iam/access-bindings", object{"subjectKind": "identity", "subjectId": robot, "roleId": role, "resourceKind": "agent", "resourceId": shared})
	key := admin.With(idempotencyKey, "key").Post("/api/auth/service-keys", object{"servicePrincipalId": robot, "name": "CI", "expiresIn": 3600}).
		Expect(http.StatusCreated).Text("data.key")
	program := s.WithKey(key)

	assert.Equal(t, []string{shared}, program.Get(s.ns+"/agents").Each("id"))
	program.Get(s.agentPath(other)).Refused(fault.Forbidden)
	assert.Equal(t, "You need the Agent permission “deploy”. The Agent's Owner or a Namespace admin can give it to you",
		program.Post(s.agentPath(shared)+"/deploy", nil).Refused(fault.Forbidden))
	program.Post("/api/auth/account/keys", object{"name": "Forever"}).Refused(fault.Forbidden)
	assert.Equal(t, 3, s.Count("idempotency_keys"), "a key is not kept for repeating")
	assert.NotContains(t, s.Logs.String(), key)

	admin.Delete(s.ns + "/iam/access-bindings/" + binding).Expect(http.StatusNoContent)
	program.Get(s.agentPath(shared)).Refused(fault.Forbidden)
	admin.Delete(s.ns + "/iam/service-principals/" + robot).Expect(http.StatusNoContent)
	program.Get(s.agentPath(shared)).Refused(fault.Unauthenticated)
}

func TestABindingTakesAnotherRoleThatTheCallerCouldGive(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.Agent("Triage").ID
	scope, bindings := access.Agent(s.Namespace, id), s.ns+"/iam/access-bindings"
	ada := s.Actor("Ada", access.Owner, scope)
	binding := bindings + "/" + s.Get(bindings+"?subjectId="+ada.ID).Text("data.0.id")
	asAda, sharer := s.WithKey(s.APIKey(ada)), s.WithKey(s.APIKey(s.Holder(scope, "administer agent", "read agent")))

	sharer.Patch(binding, object{"roleId": access.Viewer}).Refused(fault.Forbidden)
	changed := asAda.Patch(binding, object{"roleId": access.Viewer}).Expect(http.StatusOK)

	assert.Equal(t, s.Get(binding).JSON("data"), changed.JSON("data"))
	asAda.Get(s.agentPath(id)).Expect(http.StatusOK)
	asAda.Post(s.agentPath(id)+"/stop", nil).Refused(fault.Forbidden)
	sharer.Patch(binding, object{"roleId": access.Operator}).Refused(fault.Forbidden)
	s.Patch(binding, object{"roleId": "role_unknown"}).Refused(fault.InvalidRequest, "/roleId")
	require.NoError(t, s.Access.Bind(t.Context(), ada.ID, access.Operator, scope))
	s.Patch(binding, object{"roleId": access.Operator}).Refused(fault.ResourceConflict, "/roleId")
}

func TestTheLastAdministratorsBindingKeepsItsRole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Enroll(s.Admin)
	binding := "/iam/access-bindings/" + s.Get("/iam/access-bindings?subjectId="+s.Admin.ID).Text("data.0.id")

	s.Patch(binding, object{"roleId": access.Viewer}).Refused(fault.ResourceConflict)
}

func TestARenamedKeyKeepsWorking(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	robot := s.Post(s.ns+"/iam/service-principals", `{}`).Text("data.id")
	issued := s.Post("/api/auth/service-keys", object{"servicePrincipalId": robot, "name": "CI"}).Expect(http.StatusCreated)
	key := "/api/auth/service-keys/" + issued.Text("data.id")

	s.Patch(key, object{"name": ""}).Refused(fault.InvalidRequest, "/name")
	s.Patch(key, object{"name": "Nightly"}).Expect(http.StatusOK)

	assert.Equal(t, "Nightly", s.WithKey(issued.Text("data.key")).Get(key).Text("data.name"))
	assert.Equal(t, 1, s.Count(`audit_events WHERE action = 'update' AND target_id = ?`, issued.Text("data.id")))
}

func TestARolesPermissionsAreRefusedAtTheItemAtFault(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	for permissions, path := range map[string]string{
		`{}`:                  "/permissions",
		`[]`:                  "/permissions",
		`[null]`:              "/permissions/0",
		`["read"]`:            "/permissions/0",
		`[{"action":"read"}]`: "/permissions/0/resourceKind",
		`[{"action":"read","resourceKind":"agent","id":"a"}]`:                                  "/permissions/0/id",
		`[{"action":"read","resourceKind":""}]`:                                                "/permissions/0/resourceKind",
		`[{"action":"read","resourceKind":"agent"},{"action":"write","resourceKind":"agent"}]`: "/permissions/1/action",
	} {
		s.Post(s.ns+"/iam/roles", `{"permissions":`+permissions+`}`).Refused(fault.InvalidRequest, path)
	}
}

func TestTheSecretsThatAreDeniedAreListedOnlyForThoseWhoCreateAgents(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path, shared, withheld := s.ns+"/permissions/secrets", s.Secret("Shared", "a").ID, s.Secret("Withheld", "b").ID
	member := s.Actor("Member", access.Member, access.Namespace(s.Namespace))
	require.NoError(t, s.Access.Bind(t.Context(), member.ID, access.SecretUser, access.Secret(s.Namespace, shared)))

	assert.JSONEq(t, `{"operateDenied":["`+withheld+`"]}`, s.WithKey(s.APIKey(member)).Get(path).JSON("data"))
	for _, role := range []access.Role{access.Viewer, access.Builder} {
		assert.JSONEq(t, `{"operateDenied":[]}`, s.as(role).Get(path).JSON("data"), role)
	}
	creator := s.WithKey(s.APIKey(s.Holder(access.Namespace(s.Namespace), "create agent", "read secret")))
	assert.Contains(t, creator.Get(path).Refused(fault.Forbidden), "Namespace permission “read”")
}

func TestAnAnswerEndsForSomeoneWhoLosesAccess(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.RunningAgent("Triage").ID

	for name, withdraw := range map[string]func(personID string){
		"disabled": func(personID string) {
			s.Patch("/iam/people/"+personID, object{"disabled": true}).Expect(http.StatusOK)
		},
		"key revoked": func(personID string) {
			keys := "/api/auth/service-keys"
			s.Delete(keys + "/" + s.Get(keys+"?servicePrincipalId="+personID).Text("data.0.id")).Expect(http.StatusNoContent)
		},
		"Role taken": func(personID string) {
			bindings := s.ns + "/iam/access-bindings"
			s.Delete(bindings + "/" + s.Get(bindings+"?subjectId="+personID).Text("data.0.id")).Expect(http.StatusNoContent)
		},
	} {
		person := s.Actor(name, access.Operator, access.Agent(s.Namespace, id))
		client := s.WithKey(s.APIKey(person))
		response := client.With("Accept", "text/event-stream").Open(http.MethodPost, s.agentPath(id)+"/chat", object{"message": harnesstest.Hang})
		events := bufio.NewReader(response.Body)
		for line := ""; !strings.Contains(line, harnesstest.HangReply); {
			var err error
			line, err = events.ReadString('\n')
			require.NoError(t, err, name)
		}

		withdraw(person.ID)

		rest, err := io.ReadAll(events)
		require.NoError(t, errors.Join(err, response.Body.Close()), name)
		event, data := lastEvent(string(rest))
		assert.Equal(t, "error", event, name)
		assert.Regexp(t, "UNAUTHENTICATED|FORBIDDEN", data, name)
	}
}
