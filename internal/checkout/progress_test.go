package checkout

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachPhaseOfACloneIsReportedAndNoneOfTheHostsWords(t *testing.T) {
	t.Parallel()
	var reported []string
	progress := &cloneProgress{ref: "api", report: func(activity string) { reported = append(reported, activity) }}
	for _, said := range []string{
		"Cloning into 'repos/x'...\n", "remote: Counting objects: 100% (3/3), done.\n",
		"Receiving objects:   7% (1/14)\r", "Resolving deltas: 100% (2/2), done.\n",
	} {
		_, err := io.WriteString(progress, said)
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"Cloning “api”", "Cloning “api”: receiving objects, 7%", "Cloning “api”: resolving deltas, 100%"}, reported)
}
