package main_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/remote"
)

func TestTheProgramIsItsOwnClientAndCompletesNames(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh = sh.with("BERTH_API_KEY="+sh.line("admin", "key"), "BERTH_URL="+sh.serve().url)
	for _, name := range []string{"team-a", "team-b", "team$(reboot)"} {
		sh.output("namespace", "create", name)
	}
	complete := func(line string) []string { return strings.Fields(sh.with("COMP_LINE=" + line).output()) }

	assert.ElementsMatch(t, []string{"deploy", "delete"}, complete("berth agent de"))
	assert.ElementsMatch(t, []string{"team-a", "team-b"}, complete("berth agent list -n tea"))
	assert.Contains(t, sh.output("completion", "--code", "bash"), "complete ")

	for status, args := range map[int][]string{remote.ExitInvalid: {"agent", "get"}, remote.ExitNotFound: {"agent", "get", "Wren"}} {
		command, stderr := sh.command(args...)
		require.Error(t, command.Run())
		assert.Equal(t, status, command.ProcessState.ExitCode(), stderr)
	}
}
