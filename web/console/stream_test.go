package console_test

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/harness/harnesstest"
	"berth/internal/iam"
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

// rest waits for the stream to end, and returns what it had still to say.
func (s stream) rest() string {
	s.t.Helper()
	var text strings.Builder
	for s.lines.Scan() {
		text.WriteString(s.lines.Text() + "\n")
	}
	require.NoError(s.t, s.lines.Err())
	return text.String()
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

	tab.Follow("Delete").Press("Delete Agent")
	overview.until("berth:end")
	assert.Contains(t, overview.until("data:"), page+"/deletion")
}

func TestEveryStreamEndsAtOnceWithItsViewersAccess(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	target := access.Agent(s.Namespace, s.Agent("Triage").ID)
	const signedOut = "Your session has ended"

	for name, loss := range map[string]struct {
		words string
		cause func(*webtest.Tab, iam.Binding) error
	}{
		"signed out": {signedOut, func(tab *webtest.Tab, _ iam.Binding) error { tab.Press("Sign out"); return nil }},
		"disabled": {signedOut, func(_ *webtest.Tab, held iam.Binding) error {
			_, err := s.Accounts.SetDisabled(t.Context(), s.Admin, held.SubjectID, true)
			return err
		}},
		"Role taken": {"can give it to you", func(_ *webtest.Tab, held iam.Binding) error {
			_, err := s.IAM.Revoke(t.Context(), s.Admin, access.Namespace(s.Namespace), held.ID)
			return err
		}},
	} {
		person := s.Nobody(name)
		held, err := s.IAM.Grant(t.Context(), s.Admin, target, person.ID, access.Operator)
		require.NoError(t, err)
		tab := s.Browser(person)
		streams := map[string]stream{}
		for _, page := range []string{"", "/chat", "/logs", "/access"} {
			streams[page] = listen(t, tab.Open("/agents/"+target.ID+page))
			streams[page].until("Not deployed")
		}

		require.NoError(t, loss.cause(tab, held), name)

		for page, live := range streams {
			rest := live.rest()
			assert.Contains(t, rest, loss.words, name)
			assert.Contains(t, rest, "berth:end", name)
			if page != "/logs" { // It polls, and each poll begins with a keep-alive.
				assert.NotContains(t, rest, "\n:\n", "%s: it ended only at the periodic check", name)
			}
		}
	}
}
