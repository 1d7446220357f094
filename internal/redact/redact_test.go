package redact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"berth/internal/redact"
)

func TestStringMasks(t *testing.T) {
	const pem = "BEGIN KEY\r\nAAAABBBB\r\nCC==\r\n"
	for name, test := range map[string]struct {
		secrets    []string
		text, want string
	}{
		"every occurrence":         {[]string{"sk-demo-41"}, "a sk-demo-41 b sk-demo-41", "a [redacted] b [redacted]"},
		"a value inside another":   {[]string{"sk-demo", "sk-demo-41"}, "sk-demo-41!", "[redacted]!"},
		"values that overlap":      {[]string{"abcdefgh", "efghijkl"}, "<abcdefghijkl>", "<[redacted]>"},
		"a multi-line value":       {[]string{pem}, "BEGIN KEY\nAAAABBBB\nCC==\nnext", "[redacted]\nnext"},
		"its lines after a prefix": {[]string{pem}, "> BEGIN KEY\n> AAAABBBB", "> [redacted]\n> [redacted]"},
		"a value escaped for JSON": {[]string{`p"a<ss\1`}, `"p\"a<ss\\1" "p\"a\u003css\\1"`, `"[redacted]" "[redacted]"`},
		"a value escaped for URLs": {[]string{"a/b+c=d"}, "?key=a%2Fb%2Bc%3Dd", "?key=[redacted]"},
		"no value that is tiny":    {[]string{"", "1", "true", "        "}, "1 is true", "1 is true"},
		"no unfinished value":      {[]string{"sk-demo-41"}, "asks", "asks"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.want, redact.New(test.secrets...).String(test.text))
		})
	}
}

func TestGrowingHoldsBackAnUnfinishedSecret(t *testing.T) {
	redactor := redact.New("sk-demo-41")

	assert.Equal(t, "key: ", redactor.Growing("key: sk-demo-4"))
	assert.Equal(t, "key: [redacted]", redactor.Growing("key: sk-demo-41"))
	assert.Equal(t, "key: sk-demo-5", redactor.Growing("key: sk-demo-5"))
}

func TestSplittingAStreamChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// A tiny alphabet makes Secrets overlap with each other and themselves.
		redactor := redact.New(rapid.SliceOfN(rapid.StringMatching(`[ab]{6,8}`), 1, 8).Draw(t, "secrets")...)
		writes := rapid.SliceOf(rapid.StringMatching(`[ab]{0,9}`)).Draw(t, "writes")

		var streamed strings.Builder
		writer, text := redactor.Writer(&streamed), ""
		for _, write := range writes {
			_, err := writer.Write([]byte(write))
			require.NoError(t, err)
			text += write
			require.Equal(t, redactor.Growing(text), streamed.String())
		}
		require.NoError(t, writer.Flush())
		require.Equal(t, redactor.String(text), streamed.String())
	})
}

func TestAKeyThatOpenClawHasShortenedIsMaskedToo(t *testing.T) {
	mask := redact.New("sk-test-0123456789abcdef")
	assert.Equal(t, "under [redacted] lock", mask.String("under sk-tes…cdef lock"))
}
