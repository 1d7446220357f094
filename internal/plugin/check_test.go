package plugin_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/plugin"
)

// policies offer most controls for hosted plugins, none for bundled ones, and no MCP servers.
var policies = plugin.Policies{
	plugin.Bundled: {},
	plugin.Hosted: {
		Defaults:  plugin.PolicyControls{Enabled: true, Approvals: []plugin.Approval{plugin.AllActions, plugin.NoApproval}, Reviewers: []plugin.Reviewer{plugin.Human}},
		Tools:     plugin.PolicyControls{Enabled: true, Approvals: []plugin.Approval{plugin.NoApproval}},
		Approvers: true,
	},
}

func read(text string) error {
	selections, err := plugin.Parse([]byte(text))
	if err != nil {
		return err
	}
	return plugin.Check(selections, policies)
}

func TestSelectionsAreReadAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	selections, err := plugin.Parse([]byte("\uFEFF{\r\n // Mail\r\n" + `'mail@market': {enabled: true, toolDefaults: {approval: 'all_actions', reviewer: 'human'},
		tools: {'send/now': {enabled: false}}, approvers: ['Ada@example.com',]}, wiki: {enabled: false, tools: {get: {}}}}`))

	require.NoError(t, err)
	assert.Equal(t, plugin.Selections{
		"mail@market": {
			Enabled: true, ToolDefaults: plugin.Policy{Approval: plugin.AllActions, Reviewer: plugin.Human},
			Tools: map[string]plugin.Policy{"send/now": {Enabled: new(false)}}, Approvers: []string{"Ada@example.com"},
		},
		"wiki": {Tools: map[string]plugin.Policy{"get": {}}},
	}, selections)
	require.NoError(t, plugin.Check(selections, policies))
	blank, err := plugin.Parse([]byte(" \n"))
	require.NoError(t, err)
	assert.Equal(t, plugin.Selections{}, blank)
}

func TestEachProblemNamesItsPathAndTheFix(t *testing.T) {
	t.Parallel()
	const server = "mcp_7b0c1f0e-52a4-4c0b-9d3e-0f6f3b1d2a11"
	for name, c := range map[string]struct{ text, path, says string }{
		"broken syntax":       {`{"a": `, "", "1"},
		"a key twice":         {`{a: {enabled: true}, a: {enabled: false}}`, "/a", "more than once"},
		"a list":              {`[]`, "", "plugins must be an object"},
		"null":                {`{a: null}`, "/a", "must be an object"},
		"no enabled":          {`{a: {}}`, "/a/enabled", "plugins.a.enabled must be true or false"},
		"a quoted flag":       {`{a: {enabled: "true"}}`, "/a/enabled", "true or false"},
		"another case":        {`{a: {enabled: true, Tools: {}}}`, "/a/Tools", "“tools”"},
		"a deep unknown":      {`{a: {enabled: true, tools: {"x/y": {ask: 1}}}}`, "/a/tools/x~1y/ask", "is not a setting"},
		"a number approver":   {`{a: {enabled: true, approvers: [7]}}`, "/a/approvers/0", "text in quotes"},
		"a lacking catalogue": {`{"` + server + `": {enabled: false}}`, "/" + server, "cannot use MCP server plugins"},
		"an empty ID":         {`{"": {enabled: true}}`, "", "Each plugin ID"},
		"a broken tool ID":    {`{a: {enabled: true, tools: {"x\ny": {}}}}`, "/a/tools", "Each tool ID"},
		"no switch":           {`{a: {enabled: true, tools: {x: {enabled: true}}}}`, "/a/tools/x/enabled", "cannot enforce"},
		"no approvers":        {`{a: {enabled: true, approvers: ["ada@example.com"]}}`, "/a/approvers", "cannot enforce"},
		"no tool reviewer":    {`{"a@m": {enabled: true, tools: {x: {reviewer: "human"}}}}`, "/a@m/tools/x/reviewer", "cannot enforce"},
		"only a default":      {`{"a@m": {enabled: true, tools: {x: {approval: "all_actions"}}}}`, "/a@m/tools/x/approval", "must be “none”"},
		"an unknown approval": {`{"a@m": {enabled: true, toolDefaults: {approval: "ask"}}}`, "/a@m/toolDefaults/approval", "“all_actions” or “none”"},
		"a bad email":         {`{"a@m": {enabled: true, approvers: ["ada@example.com", "grace"]}}`, "/a@m/approvers/1", "must be an email"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Contains(t, faulttest.Require(t, read(c.text), fault.InvalidRequest, "/plugins"+c.path), c.says)
		})
	}
}

func TestLimitsAreExactAndALongReportIsCut(t *testing.T) {
	t.Parallel()
	selections, tools := plugin.Selections{}, map[string]plugin.Policy{}
	for i := range 200 {
		selections[fmt.Sprint("p", i)] = plugin.Selection{}
	}
	for i := range 500 {
		tools[fmt.Sprint("t", i)] = plugin.Policy{Enabled: new(false)}
	}
	require.NoError(t, plugin.Check(selections, policies))
	require.NoError(t, plugin.Check(plugin.Selections{"a@m": {Tools: tools}}, policies))
	assert.Len(t, fault.From(plugin.Check(plugin.Selections{"a": {Tools: tools}}, policies)).Problems(), 20)

	selections["more"], tools["more"] = plugin.Selection{}, plugin.Policy{}

	assert.Contains(t, faulttest.Require(t, plugin.Check(selections, policies), fault.InvalidRequest, "/plugins"), "200")
	err := plugin.Check(plugin.Selections{"a@m": {Tools: tools}}, policies)
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, "/plugins/a@m/tools"), "500")
}
