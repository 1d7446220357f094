package gitproxy

import (
	"bytes"
	"io"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/repository"
)

// refsAsGitReadsThem is as lenient as receive-pack, and shares no code with readPush.
func refsAsGitReadsThem(request string) (refs []string) {
	for len(request) >= 4 {
		length, err := strconv.ParseUint(request[:4], 16, 16)
		if err != nil || length < 4 || int(length) > len(request) {
			break
		}
		command, _, _ := strings.Cut(strings.TrimSuffix(request[4:length], "\n"), "\x00")
		if words := strings.SplitN(command, " ", 3); len(words) == 3 {
			refs = append(refs, words[2])
		}
		request = request[length:]
	}
	return refs
}

func FuzzAPushThatContributeLetsThroughMovesOnlyTheAgentsBranches(f *testing.F) {
	ids := strings.Repeat("0", 40) + " " + strings.Repeat("a", 40) + " "
	own := "refs/heads/" + repository.BranchPrefix("agt_1")
	for _, lines := range [][]string{
		{ids + own + "fix\x00report-status side-band-64k\n"},
		{"shallow " + ids[:40], ids + own + "a\n", ids + "refs/heads/main\n"},
		{ids + own + "../../main"},
		{ids + own + "a\n" + ids + "refs/tags/v1"},
		{"push-cert\x00report-status"},
	} {
		var request bytes.Buffer
		for _, line := range lines {
			writePacket(&request, line)
		}
		f.Add(request.String() + flushPacket + "PACK")
	}
	f.Fuzz(func(t *testing.T, request string) {
		asked, err := readPush(strings.NewReader(request))
		if err != nil {
			return
		}
		refs, refused := refsAsGitReadsThem(request), asked.refusals(repository.Contribute, "agt_1")
		require.Len(t, asked.updates, len(refs))
		for _, ref := range refs {
			if refused[ref] == "" {
				require.True(t, strings.HasPrefix(path.Clean(ref)+"/", own), "%q is let through", ref)
			}
		}

		report := bytes.NewReader(asked.report(refused))
		for line := []byte{}; line != nil; {
			line, err = readPacket(report)
			require.NoError(t, err)
		}
		_, err = report.ReadByte()
		require.ErrorIs(t, err, io.EOF, "the report ends at its flush packet")
	})
}
