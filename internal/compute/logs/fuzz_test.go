package logs

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"berth/internal/redact"
)

func FuzzStoredOutputIsPlainBoundedAndMasked(f *testing.F) {
	const secret = "sk-demo-41"
	f.Add("\x1b[31mred\x1b[0m sk-de\x1b[1mmo-41\r\n", uint16(0))
	f.Add("\x1b]0;title\a\xff\u0085 unfinished \x1b]8;;", uint16(0))
	f.Add("é"+secret, uint16(MaxLineBytes-5))
	f.Fuzz(func(t *testing.T, output string, indent uint16) {
		output = strings.Repeat(" ", int(indent)%(2*MaxLineBytes)) + output
		clean := func(from io.Reader) string {
			var stored strings.Builder
			require.NoError(t, Copy(&stored, from, redact.New(secret)))
			return stored.String()
		}

		stored := clean(strings.NewReader(output))

		require.Equal(t, stored, clean(iotest.OneByteReader(strings.NewReader(output))))
		require.NotContains(t, stored, secret)
		require.True(t, utf8.ValidString(stored))
		require.GreaterOrEqual(t, strings.Count(stored, "\n"), strings.Count(output, "\n"), "no line is swallowed")
		for line := range strings.SplitSeq(stored, "\n") {
			require.LessOrEqual(t, len(line), MaxLineBytes)
			require.False(t, strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }), "%q", line)
		}
	})
}
