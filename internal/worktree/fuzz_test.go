package worktree

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"berth/internal/redact"
)

const fuzzedSecret = "sk-demo-41"

func FuzzWhateverGitSaysOfADiffIsMaskedText(f *testing.F) {
	f.Add(":100644 100644 a b M\x00main.go\x00:100644 100644 a b R100\x00old\x00new "+fuzzedSecret+"\x002\t1\tmain.go\x000\t0\t\x00old\x00new\x00",
		"diff\n@@ -1 +1 @@\n+"+fuzzedSecret+"\xff\n")
	f.Add(":0 0 0 0 A\x00logo.png\x00-\t-\tlogo.png\x00-9\t99999999999999999999\tx\x00", "-1")
	f.Fuzz(func(t *testing.T, listing, answer string) {
		mask := redact.New(fuzzedSecret)
		for _, file := range parseListing(&fields{listing}, mask) {
			file.fill(answer, mask)

			require.NotEmpty(t, file.Path)
			require.GreaterOrEqual(t, min(file.Added, file.Removed, file.Bytes), 0)
			require.True(t, file.Patch == "" || file.Omitted == "" && strings.HasPrefix(file.Patch, "@@"))
			for _, shown := range []string{file.Path, file.OldPath, file.Patch} {
				require.True(t, utf8.ValidString(shown))
				require.NotContains(t, shown, fuzzedSecret)
			}
		}
	})
}

func FuzzAScriptsOutputIsMaskedAndCannotSteerATerminal(f *testing.F) {
	f.Add("10%\r100%\r\nsk-de\x1b[1mmo-41\x1b[0m\n")
	f.Add("\x1b\x1b[0m[31m \xff")
	f.Fuzz(func(t *testing.T, printed string) {
		output := scriptOutput{}
		output.tail.Limit = maxScriptOutput
		writer := output.open(redact.New(fuzzedSecret), func() {})
		_, err := writer.Write([]byte(printed))
		require.NoError(t, err)
		require.NoError(t, writer.Flush())

		shown := output.String()

		require.NotContains(t, shown, fuzzedSecret)
		require.True(t, utf8.ValidString(shown))
		require.False(t, strings.ContainsFunc(shown, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }), "%q", shown)
	})
}
