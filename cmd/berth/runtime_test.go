package main_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/harness/codex"
	"berth/internal/harness/openclaw"
	"berth/internal/toolchain"
)

func TestInstallingTheRuntimeSaysWhereItIsAndNeedsNoDataDirectory(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	cache, err := toolchain.DefaultDir()
	require.NoError(t, err)

	printed := sh.line("runtime", "install", "--cache-dir", cache)

	assert.Equal(t, "OpenClaw "+openclaw.Version+" and Codex "+codex.Version+" are installed in "+cache, printed)
	assert.NoDirExists(t, sh.data(""))
}
