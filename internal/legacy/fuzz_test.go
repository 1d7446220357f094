package legacy_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/legacy"
)

// The command reads a home and sends what it read, which the server reads again.
func FuzzAHomeIsRefusedOrReadsTheSameOnTheServer(f *testing.F) {
	f.Add(`{agents: {entries: {$include: "./more.json5", a: {workspace: "~/.openclaw/workspace"}}}}`, `{b: {default: true}}`, "export KEY='a#b' # note\nnot a line\n")
	f.Add(`{$include: ["more.json5", "../outside"], agents: {list: [{id: "work"}, {}]}}`, `{$include: "openclaw.json"}`, "A=\"two\nlines\\n\"\r\nB: `x`")
	f.Add(`{secrets: {providers: {p: {source: "file", path: "more.json5"}}}}`, `{"key": "value"}`, "A=\xff")
	f.Fuzz(func(t *testing.T, settings, included, variables string) {
		files := map[string]string{"openclaw.json": settings, "more.json5": included, ".env": variables, "workspace/SOUL.md": "Be kind"}
		var folder []legacy.Upload
		for name, text := range files {
			folder = append(folder, legacy.Upload{Name: name, Content: io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))})
		}

		direct, directErr := legacy.Source{Files: files, Dir: "/"}.Read(t.Context())
		sent, err := legacy.Unpack(t.Context(), folder...)

		require.Equal(t, directErr == nil, err == nil)
		if err != nil {
			require.Equal(t, fault.InvalidRequest, fault.From(err).Code, "%v", err)
			return
		}
		received, err := sent.Read(t.Context())
		require.NoError(t, err)
		require.Equal(t, direct.Settings.JSON(), received.Settings.JSON())
		require.Equal(t, direct.Variables, received.Variables)
		require.Len(t, received.Agents, len(direct.Agents))
		for i, resident := range direct.Agents {
			require.Equal(t, resident.Files, received.Agents[i].Files)
		}
	})
}
