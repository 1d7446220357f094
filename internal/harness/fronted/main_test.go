package fronted_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/harness"
	"berth/internal/harness/codex"
	"berth/internal/harness/fronted"
	"berth/internal/harness/openclaw"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/loopbacktest"
	"berth/internal/provider"
	"berth/internal/toolchain"
)

const (
	modelKey = "sk-demo-41"
	token    = "token-of-the-gateway"
)

func TestMain(m *testing.M) {
	loopbacktest.Main(m, func(ctx context.Context) error {
		dir, err := toolchain.DefaultDir()
		if err != nil {
			return err
		}
		return runtimeIn(&toolchain.Cache{Dir: dir}).Install(ctx, nil)
	}, openclawtest.InstallSlack)
}

func runtimeIn(cache *toolchain.Cache) *fronted.Runtime {
	return fronted.New(openclaw.New(cache), codex.New(cache))
}

func userCache(t *testing.T) *toolchain.Cache {
	t.Helper()
	dir, err := toolchain.DefaultDir()
	require.NoError(t, err)
	return &toolchain.Cache{Dir: dir}
}

// specFor is a version whose Configuration is as the model rules write it.
func specFor(target provider.Target) harness.Spec {
	values := `{"agents":{"defaults":{"model":{"primary":"` + target.Ref() + `"},
			"models":{"` + target.Ref() + `":{"agentRuntime":{"id":"codex"}}}}},
		"plugins":{"allow":["codex"],"entries":{"codex":{"enabled":true}}}}`
	return harness.Spec{Values: json.RawMessage(values), Model: target, ModelKey: modelKey, Token: token}
}
