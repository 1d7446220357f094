package openclaw_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/harness"
	"berth/internal/harness/harnesstest"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/plugin"
)

// selecting is a version with a Configuration and plugin selections, both as JSON.
func selecting(t *testing.T, values, selections string) harness.Spec {
	t.Helper()
	spec := specFor(values, compatible)
	require.NoError(t, json.Unmarshal([]byte(selections), &spec.Plugins))
	return spec
}

func assertAdmitted(t *testing.T, process compute.Process) {
	t.Helper()
	assert.NoError(t, openclawtest.Installed(t).Admit(t.Context(), process.Files["openclaw.json"]))
}

func bundled(t *testing.T, id string) plugin.Entry {
	t.Helper()
	entries, err := openclawtest.Installed(t).Plugins()
	require.NoError(t, err)
	i := slices.IndexFunc(entries, func(entry plugin.Entry) bool { return entry.ID == id })
	require.GreaterOrEqual(t, i, 0, id)
	return entries[i]
}

func TestAPluginWithABareManifestIsStillNamedAndDescribed(t *testing.T) {
	assert.Equal(t, plugin.Entry{
		ID: "browser", Origin: plugin.Bundled, Name: "browser", Description: "OpenClaw browser tool plugin", Tools: []plugin.Tool{{ID: "browser"}},
	}, bundled(t, "browser"))
}

func TestTheStandInListsRealPlugins(t *testing.T) {
	entries, err := new(harnesstest.Harness).Plugins()

	require.NoError(t, err)
	require.NotEmpty(t, entries)
	for _, entry := range entries {
		installed := bundled(t, entry.ID)
		assert.Equal(t, installed.Name, entry.Name)
		assert.Equal(t, installed.Tools, entry.Tools)
	}
}

func TestLaunchChangesOnlyTheSelectedPlugins(t *testing.T) {
	const on, off = `{"llm-task":{"enabled":true}}`, `{"llm-task":{"enabled":false}}`
	const alone = `{"enabled":true,"allow":["llm-task"],"slots":{"memory":"none"},"entries":{"llm-task":{"enabled":true}}}`
	for name, test := range map[string]struct{ values, selections, want string }{
		"one by itself":         {`{}`, on, alone},
		"where all are off":     {`{"plugins":{"enabled":false,"allow":["vault"],"slots":{"memory":"memory-core"}}}`, on, alone},
		"where all are allowed": {`{"plugins":{"allow":[]}}`, on, `{"allow":[],"entries":{"llm-task":{"enabled":true}}}`},
		"against the Configuration": {
			`{"plugins":{"allow":["vault"],"deny":["llm-task","xai"],"entries":{"llm-task":{"enabled":false,"config":{"maxTokens":9}}}}}`, on,
			`{"allow":["vault","llm-task"],"deny":["xai"],"entries":{"llm-task":{"enabled":true,"config":{"maxTokens":9}}}}`,
		},
		"one off":            {`{"plugins":{"entries":{"llm-task":{"enabled":true}}}}`, off, `{"entries":{"llm-task":{"enabled":false}}}`},
		"one off, among all": {`{}`, off, `{"enabled":false,"entries":{"llm-task":{"enabled":false}}}`},
		"memory on": {
			`{}`, `{"memory-core":{"enabled":true},"vault":{"enabled":true}}`,
			`{"enabled":true,"allow":["memory-core","vault"],"slots":{"memory":"memory-core"},
				"entries":{"memory-core":{"enabled":true},"vault":{"enabled":true}}}`,
		},
		"memory off": {`{"plugins":{}}`, `{"memory-core":{"enabled":false}}`, `{"slots":{"memory":"none"},"entries":{"memory-core":{"enabled":false}}}`},
		"memory off, with another in its slot": {
			`{"plugins":{"slots":{"memory":"other"}}}`, `{"memory-core":{"enabled":false}}`,
			`{"slots":{"memory":"other"},"entries":{"memory-core":{"enabled":false}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			process := launch(t, selecting(t, test.values, test.selections))

			assert.JSONEq(t, test.want, setting(t, process, "plugins"))
			assertAdmitted(t, process)
		})
	}
}

func TestLaunchOffersOnlyThePluginsToolsThatAreOn(t *testing.T) {
	const oneOff = `{"memory-core":{"enabled":true,"tools":{"intent":{"enabled":false}}}}`
	for name, test := range map[string]struct{ values, selections, want string }{
		"one off": {`{}`, oneOff, `{"toolSearch":false,"deny":["intent"],"alsoAllow":["memory_get","memory_search"]}`},
		"off by default": {
			`{}`, `{"memory-core":{"enabled":true,"toolDefaults":{"enabled":false},"tools":{"intent":{"enabled":true}}}}`,
			`{"toolSearch":false,"deny":["memory_get","memory_search"],"alsoAllow":["intent"]}`,
		},
		"beside the Configuration's lists": {
			`{"tools":{"allow":["read","memory_get"],"deny":["exec"]}}`, oneOff,
			`{"toolSearch":false,"deny":["exec","intent"],"allow":["read","memory_get","memory_search"]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.JSONEq(t, test.want, setting(t, launch(t, selecting(t, test.values, test.selections)), "tools"))
		})
	}
}
