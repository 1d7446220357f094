package api_test

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
)

func TestAWaitingCallIsStreamedListedAndApproved(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.agentPath(s.RunningAgent("Triage").ID)
	response := s.With("Accept", "text/event-stream").Open(http.MethodPost, path+"/chat", object{"message": harnesstest.AskApproval("", "ls")})
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	readUntil := func(text string) {
		for !strings.Contains(lines.Text(), text) {
			require.True(t, lines.Scan(), "the stream ended before %s", text)
		}
	}

	readUntil(`"state":"waiting"`)
	waiting := s.Get(path + "/approvals").Each("id")
	require.Len(t, waiting, 1)
	call := path + "/approvals/" + waiting[0]
	s.Post(call, object{"decision": "maybe"}).Refused(fault.InvalidRequest, "/decision")
	s.Post(call, object{"decision": "approve"}).Expect(http.StatusNoContent)

	readUntil(harnesstest.ApprovedReply)
	s.Post(call, object{"decision": "refuse"}).Refused(fault.ResourceConflict)
	require.Empty(t, s.Get(path+"/approvals").Each("id"))
}
