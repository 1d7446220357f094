package console_test

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/harness/harnesstest"
	"berth/web/webtest"
)

// stream is the live events of a page.
type stream struct {
	t     *testing.T
	lines *bufio.Scanner
}

func listen(t *testing.T, tab *webtest.Tab) stream {
	t.Helper()
	address, err := tab.URL.Parse(tab.Find("#stream").AttrOr("hx-sse:connect", ""))
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address.String(), nil)
	require.NoError(t, err)
	reply, err := tab.Client.Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { reply.Body.Close() })
	require.Contains(t, reply.Header.Get("Content-Type"), "text/event-stream")
	return stream{t, bufio.NewScanner(reply.Body)}
}

// until returns the first line that has the words.
func (s stream) until(words string) string {
	s.t.Helper()
	for s.lines.Scan() {
		if line := s.lines.Text(); strings.Contains(line, words) {
			return line
		}
	}
	require.FailNow(s.t, "the stream ended before "+words)
	return ""
}

func TestAnAgentsPagesFollowItLiveBeneathAPathPrefix(t *testing.T) {
	t.Parallel()
	s := newSiteWith(t, webtest.Options{Prefix: "/tools/agents"})
	id := s.Agent("Triage").ID
	page := "/tools/agents/console/agents/" + id
	tab := s.Browser(s.Admin).Open("/agents/" + id)
	overview := listen(t, tab)
	overview.until("Not deployed")
	tab.Press("Deploy")
	assert.Contains(t, overview.until("Open chat"), `href="`+page+"/chat")

	logs := listen(t, tab.Follow("Logs"))
	chat := listen(t, tab.Follow("Chat"))
	tab.Fill("#message", harnesstest.PrintKey).Press("Send")
	chat.until(harnesstest.ReplyTo(harnesstest.PrintKey))
	assert.NotContains(t, logs.until("model key:"), apptest.Key)

	tab.Press("Delete Agent")
	overview.until("berth:end")
	assert.Contains(t, overview.until("data:"), page+"/deletion")
}

func TestAStreamEndsWithItsSession(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.Agent("Triage").ID
	tab := s.Browser(s.Admin).Open("/agents/" + id)
	overview := listen(t, tab)
	overview.until("not deployed yet")

	tab.Press("Sign out")
	s.Changes.Notify(id)
	overview.until("Your session has ended")
	overview.until("berth:end")
	for overview.lines.Scan() {
		assert.NotContains(t, overview.lines.Text(), "Triage")
	}
	assert.NoError(t, overview.lines.Err())
}
