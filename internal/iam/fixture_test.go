package iam_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/iam"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// fixture makes things as the administrator. Its home is the default Namespace.
type fixture struct {
	*apptest.Berth
	t    *testing.T
	home access.Resource
}

func start(t *testing.T) fixture {
	t.Helper()
	b := apptest.New(t, apptest.Options{WithoutSchema: true})
	return fixture{b, t, access.Namespace(b.Namespace)}
}

func (f fixture) grant(subjectID string, role access.Role, scope access.Resource) iam.Binding {
	f.t.Helper()
	binding, err := f.IAM.Grant(f.t.Context(), f.Admin, scope, subjectID, role)
	require.NoError(f.t, err)
	return binding
}

func (f fixture) role(home access.Resource, permissions ...string) access.Role {
	f.t.Helper()
	role, err := f.IAM.CreateRole(f.t.Context(), f.Admin, home, iam.RoleInput{Permissions: apptest.Permissions(permissions...)})
	require.NoError(f.t, err)
	return role.ID
}

func (f fixture) robot(home access.Resource) access.Principal {
	f.t.Helper()
	robot, err := f.IAM.AddServicePrincipal(f.t.Context(), f.Admin, home, iam.PrincipalInput{})
	require.NoError(f.t, err)
	return robot
}

func (f fixture) group(name string, member access.Actor) access.Principal {
	f.t.Helper()
	group, err := f.IAM.AddGroup(f.t.Context(), f.Admin, name)
	require.NoError(f.t, err)
	require.NoError(f.t, f.IAM.SetGroups(f.t.Context(), member.ID, []string{name}))
	return group
}

// assertHolds checks all that actor may do to target.
func (f fixture) assertHolds(actor access.Actor, target access.Resource, permissions ...string) {
	f.t.Helper()
	held, err := f.Access.Held(f.t.Context(), actor, target)
	require.NoError(f.t, err)
	assert.ElementsMatch(f.t, apptest.Permissions(permissions...), held)
}

// assertRefused checks that each attempt failed with code, and with the words.
func (f fixture) assertRefused(code fault.Code, words string, attempts map[string]error) {
	for name, err := range attempts {
		f.t.Run(name, func(t *testing.T) { assert.Contains(t, faulttest.Require(t, err, code), words) })
	}
}

func errorOf[T any](_ T, err error) error { return err }
