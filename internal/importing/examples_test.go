package importing_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
	"berth/internal/harness/openclaw"
	"berth/internal/importing"
	"berth/internal/jsondoc"
	"berth/internal/legacy"
	"berth/internal/toolchain"
)

// validator is OpenClaw's own, in one process for all of the examples.
type validator struct {
	*exec.Cmd
	*json.Decoder
	// ask sends settings by their place, once.
	ask func(map[string]json.RawMessage)
}

func startValidator(t *testing.T) validator {
	t.Helper()
	cacheDir, err := toolchain.DefaultDir()
	require.NoError(t, err)
	cache, installed := &toolchain.Cache{Dir: cacheDir}, toolchain.Package{Name: "openclaw", Version: openclaw.Version}
	node, hasNode := cache.FindNode()
	dir, hasOpenClaw := cache.FindPackage(installed)
	require.True(t, hasNode && hasOpenClaw)

	cmd := exec.CommandContext(t.Context(), node.Path, "testdata/examples.mjs", installed.Root(dir))
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir(), "OPENCLAW_OFFLINE=1"}, os.Stderr
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	return validator{cmd, json.NewDecoder(out), func(settings map[string]json.RawMessage) {
		require.NoError(t, json.NewEncoder(in).Encode(settings))
		require.NoError(t, in.Close())
	}}
}

func TestEveryExampleInOpenClawsDocsThatItAcceptsImports(t *testing.T) {
	t.Parallel()
	s, openClaw := withOpenClaw(t), startValidator(t)
	var examples []struct {
		Place, Text string
		Accepted    bool
	}
	require.NoError(t, openClaw.Decode(&examples))

	var accepted, withModel int
	made, seen := map[string]json.RawMessage{}, map[string]bool{}
	for _, example := range examples {
		if !example.Accepted {
			continue
		}
		accepted++
		in := importing.Input{Source: legacy.Pasted(example.Text), Agents: map[string]string{}}
		home, err := in.Source.Read(t.Context())
		require.NoError(t, err, example.Place)
		for _, a := range home.Agents {
			in.Agents[a.ID] = example.Place + " " + a.ID
		}
		report, err := s.Imports.Import(t.Context(), s.Admin, s.Namespace, in)
		require.NoError(t, err, example.Place)
		var kept []*jsondoc.Value
		for _, a := range report.Agents {
			values := s.configurationOf(a).Values
			if !seen[string(values)] {
				made[a.Name], seen[string(values)] = values, true
			}
			if a.Model != "" {
				withModel++
			}
			doc, err := jsondoc.Parse(string(values))
			require.NoError(t, err)
			kept = append(kept, doc.Root())
		}
		assert.Empty(t, unaccounted(home.Settings, kept, report), example.Place)
	}

	openClaw.ask(made)
	var objections map[string]json.RawMessage
	require.NoError(t, openClaw.Decode(&objections))
	require.NoError(t, openClaw.Wait())
	for place, objection := range objections {
		t.Errorf("OpenClaw refuses what %s became: %s\n%s", place, objection, made[place])
	}
	assert.Greater(t, accepted, 1000, "the examples were found")
	t.Logf("%d examples, %d accepted; they made %d Agents, %d of them with a model", len(examples), accepted, s.Count("agents"), withModel)
}

// unaccounted lists the settings that are in no Agent and that the report does
// not mention. It passes over the roster and the bindings, which are rearranged.
func unaccounted(source *jsondoc.Value, kept []*jsondoc.Value, report importing.Report) (lost []string) {
	var mentioned []string
	for _, o := range report.LeftOut {
		mentioned = append(mentioned, o.What)
	}
	for _, each := range report.Secrets {
		mentioned = append(mentioned, each.From)
	}
	rearranged := []string{"agents.entries", "agents.list", "agents.ownership", "agents.defaults.workspace", "agents.defaults.model", "bindings"}
	source.Walk(func(path jsondoc.Path, v *jsondoc.Value) bool {
		if slices.Contains(mentioned, path.String()) || slices.Contains(rearranged, path.String()) {
			return false
		}
		isKept := slices.ContainsFunc(kept, func(settings *jsondoc.Value) bool { return settings.At(path...) != nil })
		// A key that is written twice, or referred to, is reported at its first place.
		if v.Kind() != jsondoc.Object && !isKept && !configuration.IsCredentialSlot(path) {
			lost = append(lost, path.String())
		}
		return v.Kind() == jsondoc.Object && !configuration.IsSecretRef(v)
	})
	return lost
}
