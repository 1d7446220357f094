package draft_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/draft"
)

func TestPluginJSONThatCannotBeReadIsKeptAndNeverRewritten(t *testing.T) {
	t.Parallel()
	for _, text := range []string{broken, `[]`, `{"wiki": {"enabled": "yes"}}`} {
		d := withOpenAI(t, draft.EditPlugins{Text: text})
		assert.NotEmpty(t, d.View(true).PluginsProblem, text)
		for _, action := range []draft.Action{draft.AddPlugin{ID: "mail"}, draft.RemovePlugin{ID: "wiki"}} {
			next, err := draft.Apply(d, action)
			require.Error(t, err, text)
			assert.Equal(t, text, next.Plugins)
		}
	}
}

func TestClearingAnOverrideLeavesThePluginJSONAsItWasTyped(t *testing.T) {
	t.Parallel()
	const typed = "{\n  // Ask Grace first.\n  'a:b/c': {enabled: true, approvers: ['grace@example.com']},\n  mail: {enabled: false},\n}"
	control := draft.Control{PluginID: "a:b/c", Level: draft.OfTool, ToolID: "x: 100%", Part: draft.PartEnabled}
	set := func(d draft.Draft, text string) draft.Draft {
		return after(t, d, draft.Edits(d, map[draft.Field]string{control.Field(): text})...)
	}
	before := withOpenAI(t, draft.EditPlugins{Text: typed})

	off := set(before, "false")

	selections, err := off.Selections()
	require.NoError(t, err)
	assert.True(t, selections[control.PluginID].For(control.ToolID).IsOff())
	assert.Equal(t, before.JSON, off.JSON, "the Configuration is apart")
	assert.Equal(t, typed, set(off, "").Plugins)
}

func TestAControlOfARemovedPluginDoesNotBringItBack(t *testing.T) {
	t.Parallel()
	late := draft.SetControl{Control: draft.Control{PluginID: "wiki", Level: draft.OfAllTools, Part: draft.PartEnabled}, Text: "false"}

	d := withOpenAI(t, draft.AddPlugin{ID: "wiki"}, draft.RemovePlugin{ID: "wiki"}, late)

	assert.JSONEq(t, `{}`, d.Plugins)
}

func TestRemovingAPluginOrChangingScopeClearsBothTabs(t *testing.T) {
	t.Parallel()
	d := withOpenAI(t, draft.Rescope("first"), draft.AddPlugin{ID: "wiki"}, draft.ShowPlugin("wiki"), draft.ToggleTool("get"),
		draft.ShowTab(draft.Configured), draft.ShowPlugin("wiki"))
	require.Equal(t, d.Dialog, after(t, d, draft.Rescope("first")).Dialog)

	assert.Zero(t, after(t, d, draft.RemovePlugin{ID: "wiki"}).Dialog.Tabs)
	reset := after(t, d, draft.ShowPage(2), draft.Rescope("second"))
	assert.Zero(t, reset.Dialog.Tabs)
	assert.Equal(t, d.Plugins, reset.Plugins)
}
