package secret_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/secret"
)

const pem = "-----BEGIN EXAMPLE-----\n  bm90IGEga2V5\n-----END EXAMPLE-----\n"

func TestAPastedValueIsStoredAsItWasMeant(t *testing.T) {
	t.Parallel()
	largest := strings.Repeat("k\n", secret.MaxValueSize/2)
	for name, c := range map[string]struct{ pasted, stored string }{
		"space and line end around a key": {" sk-demo-41\r\n", "sk-demo-41"},
		"byte-order mark":                 {"\uFEFFsk-demo-41", "sk-demo-41"},
		"a phrase":                        {"two words * 3", "two words * 3"},
		"several lines":                   {pem, pem},
		"several lines with CRLF":         {strings.ReplaceAll(pem, "\n", "\r\n"), pem},
		"the limit, counted with LF":      {strings.ReplaceAll(largest, "\n", "\r\n"), largest},
	} {
		stored, err := secret.Clean("Value", c.pasted)
		require.NoError(t, err, name)
		assert.Equal(t, c.stored, stored, name)
	}
}

func TestAValueThatCannotBeMeantIsRefusedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	for pasted, reason := range map[string]string{
		"\r\n \n":               "empty",
		"sk-…41":                "mask",
		"sk-...41":              "mask",
		"••••":                  "mask",
		"sk-****41":             "mask",
		"__OPENCLAW_REDACTED__": "mask",
		"[redacted]":            "mask",
		"sk-d\u200bemo-41":      "position 5",
		"sk-é\u00a0emo-41":      "position 5",
		"sk-demo-41\u2060":      "position 11",
		"sk-\x00demo":           "NUL",
		"sk-\xffdemo":           "text",
		"sk-" + strings.Repeat("k", secret.MaxValueSize): "64 KiB",
	} {
		_, err := secret.Clean("Value", pasted)
		message := faulttest.Require(t, err, fault.InvalidRequest, "/value")
		assert.Contains(t, message, reason)
		assert.NotContains(t, message, "sk-")
	}
}
