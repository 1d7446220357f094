package configuration_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
)

func numberedIDs(prefix string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("%s%010d", prefix, i))
	}
	return ids
}

func TestSlackIDsAreReadHoweverTheyWerePasted(t *testing.T) {
	for kind, pastes := range map[configuration.SlackKind]map[string][]string{
		configuration.SlackPeople: {
			" \r\n,":                                    nil,
			"U024BE7LH, w012a3cde;\r\nu024be7lh":        {"U024BE7LH", "W012A3CDE"},
			"<@U024BE7LH><@W012A3CDE|Ana Lee>":          {"U024BE7LH", "W012A3CDE"},
			"\uFEFF[\"U024BE7LH\",\u00a0'UBCDEFGHJ']":   {"U024BE7LH", "UBCDEFGHJ"},
			"@U0123 https://acme.slack.com/team/U0456/": {"U0123", "U0456"},
		},
		configuration.SlackChannels: {
			"c0123abcd <#G0456ABCD|plans>":                                    {"C0123ABCD", "G0456ABCD"},
			"https://acme.slack.com/archives/C0123ABCD/p1700000000000100?x=1": {"C0123ABCD"},
			"<https://app.slack.com/client/T0999ABCD/C0123ABCD>":              {"C0123ABCD"},
			"https://acme.slack.com/app_redirect?channel=C0123ABCD":           {"C0123ABCD"},
		},
	} {
		for text, want := range pastes {
			ids, err := configuration.ParseSlackIDs(kind, text)
			require.NoError(t, err, text)
			assert.Equal(t, want, ids, text)
		}
	}
}

func TestWhatIsNoSlackIDIsRefusedWithTheFix(t *testing.T) {
	for _, text := range []string{"@ursula", "Wellington", "ana@example.com", "C0123ABCD", "*", "U0123 and", "<>"} {
		_, err := configuration.ParseSlackIDs(configuration.SlackPeople, text)
		assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, "/people"), "Copy member ID", text)
	}
	for text, reason := range map[string]string{
		"#general": "“#general” is not", "community": "Copy link", "D0123ABCD": "Copy link", "U0123ABCD": "Copy link",
		"https://example.com/archives/C0123ABCD": "Copy link",
		"xoxb-1-abc":                             "That is a token",
		strings.Join(numberedIDs("C", 51), ","):  "50 channels or fewer",
	} {
		_, err := configuration.ParseSlackIDs(configuration.SlackChannels, text)
		message := faulttest.Require(t, err, fault.InvalidRequest, "/channels")
		assert.Contains(t, message, reason)
		assert.NotContains(t, message, "xoxb")
	}
}
