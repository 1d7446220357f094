package redact_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/redact"
)

func FuzzNoSecretSurvivesHoweverTheTextIsSplit(f *testing.F) {
	f.Add("sk-demo-41", "demo-41-more", "key=", "-more\n", uint8(3))
	f.Add("aaaaaa", "", "aaa", "aaaaa", uint8(0))
	f.Add("BEGIN KEY\r\nsecret line\r\nEND", "a b&c=d/é", "\"", "a+b%26c%3Dd%2F%C3%A9", uint8(7))
	f.Fuzz(func(t *testing.T, secret, other, before, after string, step uint8) {
		redactor, text := redact.New(secret, other), before+secret+after
		masked := redactor.String(text)
		if value := strings.TrimSpace(secret); len(value) >= redact.MinLength {
			for between := range strings.SplitSeq(masked, redact.Mask) {
				require.NotContains(t, between, value)
			}
		}

		var streamed strings.Builder
		writer, sent := redactor.Writer(&streamed), 0
		for piece := range slices.Chunk([]byte(text), int(step)+1) {
			_, err := writer.Write(piece)
			require.NoError(t, err)
			sent += len(piece)
			require.True(t, strings.HasPrefix(masked, redactor.Growing(text[:sent])), "what was shown is never taken back")
		}
		require.NoError(t, writer.Flush())
		require.Equal(t, masked, streamed.String())
	})
}
