package workspace_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/workspace"
)

func TestGivenFilesTakeTheirPlainFormAndTheRestTheirDefault(t *testing.T) {
	t.Parallel()
	const lines = workspace.MaxFileSize / 2

	files, err := workspace.Complete(workspace.Files{
		"AGENTS.md":   "\uFEFF" + strings.Repeat("x\r\n", lines),
		"IDENTITY.md": "one\rtwo",
		"USER.md":     "",
	})

	require.NoError(t, err)
	assert.Equal(t, workspace.Files{
		"AGENTS.md":   strings.Repeat("x\n", lines),
		"IDENTITY.md": "one\ntwo",
		"SOUL.md":     workspace.Defaults()["SOUL.md"],
		"USER.md":     "",
	}, files)
}

func TestEveryFileThatCannotBeUsedIsNamed(t *testing.T) {
	t.Parallel()
	_, err := workspace.Complete(workspace.Files{
		"AGENTS.md":   strings.Repeat("x", workspace.MaxFileSize+1),
		"IDENTITY.md": "\xff",
		"SOUL.md":     "\x00",
		"notes/a.md":  "",
	})

	faulttest.Require(t, err, fault.InvalidRequest, "/AGENTS.md", "/IDENTITY.md", "/SOUL.md", "/notes~1a.md")
}
