package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	listedCommand = regexp.MustCompile(`(?m)^  (?:[a-z-]+ )*?([a-z-]+)(?: \([a-z]+\))?  +[A-Z]`)
	listedFlag    = regexp.MustCompile(`(?m)^ +(?:-\w, )?--(?:\[no-\])?([a-z-]+)`)
)

func TestEveryFlagHasAVariableAndIsInTheManual(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	var texts []string
	for _, page := range pages {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		texts = append(texts, string(text))
	}
	manual := strings.Join(texts, "\n")

	helps := map[string]string{}
	newShell(t).collectHelp(helps)
	require.Contains(t, helps, "admin rotate-key")
	require.Contains(t, helps, "agent list")
	for command, help := range helps {
		assert.Positive(t, strings.Count(manual, "berth "+command), "the manual lacks berth %s", command)
		for _, flag := range listedFlag.FindAllStringSubmatch(help, -1) {
			if name := flag[1]; name != "help" {
				assert.Contains(t, help, "$BERTH_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
				assert.True(t, regexp.MustCompile("`--(no-)?"+name+"[` =]").MatchString(manual), "the manual lacks --%s of berth %s", name, command)
			}
		}
	}
}

// collectHelp stores the help of each command beneath the given one, by its words.
func (s shell) collectHelp(helps map[string]string, command ...string) {
	help := s.output(slices.Concat(command, []string{"--help"})...)
	_, listing, isGroup := strings.Cut(help, "\nCommands:\n")
	if !isGroup {
		helps[strings.Join(command, " ")] = help
	}
	for _, listed := range listedCommand.FindAllStringSubmatch(listing, -1) {
		s.collectHelp(helps, slices.Concat(command, listed[1:])...)
	}
}
