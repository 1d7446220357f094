//go:build full

package manager_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/harness/codex"
	"berth/internal/harness/fronted"
	"berth/internal/harness/openclaw"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/manager/policy"
	"berth/internal/provider/providertest"
	"berth/internal/toolchain"
)

func init() {
	installs = append(installs, func(ctx context.Context) error {
		runtime, err := frontedCodex()
		if err != nil {
			return err
		}
		return runtime.Install(ctx, nil)
	})
}

func frontedCodex() (*fronted.Runtime, error) {
	dir, err := toolchain.DefaultDir()
	cache := &toolchain.Cache{Dir: dir}
	return fronted.New(openclaw.New(cache), codex.New(cache)), err
}

func TestRealOpenClawManagesItsWorktrees(t *testing.T) {
	s := scripted{
		newSite(t, func(parts *app.Parts) { parts.Harness = openclawtest.Installed(t) }),
		func(arguments string) providertest.Reply {
			return providertest.ToolCall("berth__"+policy.Tool, arguments)
		},
	}
	s.deploy(apptest.Values())

	s.managesItsWorktrees()
}

func TestRealCodexBehindAGatewayManagesItsWorktrees(t *testing.T) {
	runtime, err := frontedCodex()
	require.NoError(t, err)
	s := scripted{newSite(t, func(parts *app.Parts) { parts.FrontedCodex = runtime }), codexCall}
	// Any setting of the gateway's puts one in front.
	s.deploy(fmt.Appendf(nil, `{"cron":{"enabled":false},%s`, apptest.CodexValues(apptest.OpenAIModel())[1:]))

	s.managesItsWorktrees()
}
