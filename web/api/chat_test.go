package api_test

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
)

// lastEvent returns the name and data of the event that ends a stream.
func lastEvent(stream string) (name, data string) {
	event := stream[strings.LastIndex(stream, "\nevent: ")+len("\nevent: "):]
	name, data, _ = strings.Cut(event, "\ndata: ")
	return name, data
}

func TestAConversationGoesOnUnderItsSession(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.agentPath(s.RunningAgent("Triage").ID) + "/chat"

	first := s.Post(path, object{"message": "hello"}).Expect(http.StatusOK)
	session := first.Text("data.session")
	s.Post(path, object{"message": "again", "session": session}).Expect(http.StatusOK)
	s.Post(path, object{"message": "elsewhere"}).Expect(http.StatusOK)

	assert.Equal(t, harnesstest.ReplyTo("hello"), first.Text("data.reply"))
	assert.Equal(t, []string{"hello", "again"}, s.Get(path+"?session="+session).Each("message"))
	s.Get(path).Refused(fault.InvalidRequest, "/session")
	s.Post(path, object{"message": " "}).Refused(fault.InvalidRequest, "/message")
}

func TestAStreamEndsWithWhatAPlainRequestGets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.agentPath(s.RunningAgent("Triage").ID) + "/chat"
	streaming := s.With("Accept", "text/event-stream")

	answered := streaming.Post(path, object{"message": "hello"}).Expect(http.StatusOK)
	assert.Equal(t, "text/event-stream", answered.Header.Get("Content-Type"))
	name, data := lastEvent(answered.Body)
	assert.Equal(t, "done", name)
	assert.Contains(t, data, `"reply":"`+harnesstest.ReplyTo("hello")+`"`)

	failed := s.Post(path, object{"message": harnesstest.Fail})
	assert.Equal(t, harnesstest.FailureMessage, failed.Refused(fault.DependencyUnavailable))
	name, data = lastEvent(streaming.Post(path, object{"message": harnesstest.Fail}).Body)
	assert.Equal(t, "error", name)
	assert.Contains(t, data, failed.JSON("error"))
}

func TestAnAnswerIsSeenAsItGrowsAndCanBeStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.agentPath(s.RunningAgent("Triage").ID) + "/chat"
	response := s.With("Accept", "text/event-stream").Open(http.MethodPost, path, object{"message": harnesstest.Hang, "session": "one"})
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	readUntil := func(text string) {
		for !strings.Contains(lines.Text(), text) {
			require.True(t, lines.Scan(), "the stream ended before %s", text)
		}
	}

	readUntil(harnesstest.HangReply)
	s.Post(path, object{"message": "hello", "session": "one"}).Refused(fault.ResourceConflict)
	s.Post(path+"/stop", object{"session": "one"}).Expect(http.StatusNoContent)

	readUntil("The answer was stopped")
	assert.Equal(t, []string{"stopped"}, s.Get(path+"?session=one").Each("state"))
}

func TestAStreamThatCannotBeginIsRefusedAsJSON(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	reply := s.With("Accept", "text/event-stream").Post(s.agentPath(s.Agent("Triage").ID)+"/chat", object{"message": "hello"})

	assert.Contains(t, reply.Refused(fault.ResourceConflict), "Triage")
}
