package configuration_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
	"berth/internal/fault"
)

func FuzzPastedSlackIDsReadBackAndATokenIsNeverRepeated(f *testing.F) {
	f.Add("<#C0123ABCD|general chat>, c0456efgh; https://team.slack.com/archives/C0789IJKL/p17")
	f.Add("#general xoxb-1-secret")
	f.Add("xoxb-1-secret")
	f.Fuzz(func(t *testing.T, pasted string) {
		ids, err := configuration.ParseSlackIDs(configuration.SlackChannels, pasted)
		if err != nil {
			require.Equal(t, "/channels", fault.From(err).Problems()[0].Path)
			require.NotContains(t, fault.From(err).Message, "xoxb-")
			return
		}
		again, err := configuration.ParseSlackIDs(configuration.SlackChannels, strings.Join(ids, ", "))
		require.NoError(t, err)
		require.Equal(t, ids, again)
		for _, id := range ids {
			require.Regexp(t, `^[CG][A-Z0-9]+$`, id)
		}
	})
}
