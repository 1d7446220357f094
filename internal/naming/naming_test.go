package naming_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/naming"
)

func TestANameIsOneTrimmedLineOfBoundedLength(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("🦀", naming.MaxLength)
	for _, name := range []string{longest, "two words", "👩\u200d🔬"} {
		require.NoError(t, naming.Check("Agent name", name))
	}
	for name, advice := range map[string]string{
		"":            "Enter an Agent name",
		" \t":         "Enter an Agent name",
		longest + "x": "200 characters or fewer",
		"a\nb":        "one line",
		"a\u2028b":    "one line",
		"a\x1b[0m":    "one line",
		"a\xff":       "one line",
		" a":          "start or end with a space",
		"a\u00a0":     "start or end with a space",
	} {
		assert.Contains(t, faulttest.Require(t, naming.Check("Agent name", name), fault.InvalidRequest, "/name"), advice)
	}
}

func TestKeysIgnoreCaseAndNormalFormButNotAccents(t *testing.T) {
	t.Parallel()
	assert.Equal(t, naming.Key("Café"), naming.Key("CAFE\u0301"))
	assert.Equal(t, naming.Key("οδός"), naming.Key("ΟΔΌΣ"))
	assert.NotEqual(t, naming.Key("Café"), naming.Key("Cafe"))
}

func TestAnIDHasOneSpelling(t *testing.T) {
	t.Parallel()
	id := naming.NewID("agt")
	assert.True(t, naming.IsID("agt", id))
	for _, other := range []string{naming.NewID("sec"), id[4:], id + "/..", "agt_{" + id[4:] + "}", "agt_" + strings.ReplaceAll(id[4:], "-", "")} {
		assert.False(t, naming.IsID("agt", other), other)
	}
}
