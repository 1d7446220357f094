package main_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryFlagHasAVariableAndIsInTheManual(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	var manual []byte
	for _, page := range []string{"commands.md", "doctor.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		require.NoError(t, err)
		manual = append(manual, text...)
	}

	commands := regexp.MustCompile(`(?m)^  ([a-z -]+) \[flags\]$`).FindAllStringSubmatch(sh.output("--help"), -1)
	require.NotEmpty(t, commands)
	for _, command := range commands {
		assert.Contains(t, string(manual), "# berth "+command[1])
		help := sh.output(append(strings.Fields(command[1]), "--help")...)
		for _, flag := range regexp.MustCompile(`--([a-z-]+)=`).FindAllStringSubmatch(help, -1) {
			assert.Contains(t, help, "$BERTH_"+strings.ToUpper(strings.ReplaceAll(flag[1], "-", "_")))
			assert.Contains(t, string(manual), "`--"+flag[1]+"`")
		}
	}
}
