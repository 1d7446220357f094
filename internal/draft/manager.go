package draft

import (
	"slices"
	"strings"

	"berth/internal/manager/policy"
)

const managerPrefix = "manager-"

// ManagerField is the input that decides one action of the agent_manager tool.
func ManagerField(action policy.Action) Field { return Field(managerPrefix + string(action.Name)) }

func (f Field) managerAction() (action policy.Action, ok bool) {
	name, ok := strings.CutPrefix(string(f), managerPrefix)
	if !ok {
		return action, false
	}
	return policy.Find(policy.Name(name))
}

// ManagerRules are the permissions that the form would save.
func (d Draft) ManagerRules() policy.Rules {
	if d.ManagerPermissions == nil {
		return policy.Default()
	}
	return d.ManagerPermissions
}

// ShowsManager reports whether the tool would have a repository to work in. The
// permissions outlast the last one, so that choosing another brings them back.
func (d Draft) ShowsManager() bool { return len(d.RepositoryAccess.Repositories) > 0 }

// SetManagerPermission decides one action, and leaves each of the others as it was.
type SetManagerPermission struct {
	Action  policy.Action
	Verdict policy.Verdict
}

func (a SetManagerPermission) apply(d Draft) (Draft, error) {
	if !slices.Contains(policy.Verdicts(), a.Verdict) {
		return d, refuse(ManagerField(a.Action), "Choose a permission for “%s” from the list", a.Action.Label)
	}
	d.ManagerPermissions = d.ManagerRules().With(a.Action, a.Verdict)
	return d, nil
}
