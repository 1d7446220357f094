package policy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/manager/policy"
)

func verdicts(rules policy.Rules) string {
	var all []string
	for _, action := range policy.Actions() {
		all = append(all, string(rules.For(action)))
	}
	return strings.Join(all, " ")
}

func TestEachActionIsDecidedByItsOwnRuleAndTheBroadOnes(t *testing.T) {
	for name, c := range map[string]struct {
		rules policy.Rules
		// want is for list, create, prompt, stop, move and delete.
		want string
	}{
		"no rule asks":                     {nil, "ask ask ask ask ask ask"},
		"the tool's name grants list":      {policy.Rules{"agent_manager": "allow"}, "allow ask ask ask ask ask"},
		"a star grants list":               {policy.Rules{"*": "allow"}, "allow ask ask ask ask ask"},
		"a side effect is allowed by name": {policy.Rules{"*": "ask", "create": "allow"}, "ask allow ask ask ask ask"},
		"list can be made to ask":          {policy.Rules{"*": "allow", "list": "ask"}, "ask ask ask ask ask ask"},
		"the stricter broad rule counts":   {policy.Rules{"*": "allow", "agent_manager": "ask"}, "ask ask ask ask ask ask"},
		"a named deny wins":                {policy.Rules{"*": "allow", "list": "deny"}, "deny ask ask ask ask ask"},
		"a broad deny wins":                {policy.Rules{"*": "deny", "agent_manager": "allow", "delete": "allow"}, "deny deny deny deny deny deny"},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, c.rules.Check())
			assert.Equal(t, c.want, verdicts(c.rules))
			assert.Equal(t, !strings.Contains(c.want, "a"), c.rules.DeniesAll())
		})
	}
}

func TestChangingOneVerdictKeepsTheOthers(t *testing.T) {
	move, _ := policy.Find(policy.Move)
	denying := policy.Rules{"*": "deny"}

	assert.Equal(t, "deny deny deny deny allow deny", verdicts(denying.With(move, policy.Allow)))
	assert.Equal(t, policy.Rules{"*": "deny"}, denying.With(move, policy.Deny))
}

func TestAMistypedRuleIsRefusedByName(t *testing.T) {
	problems := fault.From(policy.Rules{"delte": "deny", "stop": "never"}.Check()).Problems()

	require.Len(t, problems, 2)
	assert.Equal(t, "/managerPermissions/delte", problems[0].Path)
	assert.Equal(t, "The permission for “stop” must be allow, ask or deny", problems[1].Message)
}
