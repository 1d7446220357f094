package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/web/webtest"
)

func TestTextTypedAfterTheSessionEndedComesBackWithoutTheKey(t *testing.T) {
	t.Parallel()
	for name, htmx := range map[string]bool{"full pages": false, "htmx": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSiteWith(t, webtest.Options{Prefix: "/tools/agents"})
			f := form{s.claim().Open("/agents/new").Follow("#start-empty"), s}
			f.HTMX = htmx
			f.Fill(agentName, "Triage").Choose("Model", gpt.Name).Pick("Use a Secret")
			address := f.sync().URL.String()
			otherTab := f.secondTab()
			otherTab.Fill("USER.md", "From the other tab")
			otherTab.sync()
			s.Exec(`DELETE FROM sessions`)

			lines := strings.Repeat("Täglich & <sorgfältig> 100%\n", 40)
			f.Fill("AGENTS.md", lines).Fill(apiKey, apptest.Key).Fill("Value", wrongKey).Press("#create")
			require.Equal(t, http.StatusUnauthorized, f.Status)
			assert.NotContains(t, f.HTML, apptest.Key)
			assert.NotContains(t, f.HTML, wrongKey)

			signIn(f.Tab, "a mistyped password")
			signIn(f.Tab, password)
			assert.Equal(t, address, f.URL.String())
			assert.Equal(t, lines, f.Value("AGENTS.md"))
			assert.Equal(t, "Triage", f.Value(agentName))
			assert.Equal(t, "From the other tab", f.Value("USER.md"))
			assert.Empty(t, f.Value(apiKey))
			assert.Zero(t, s.holdings(), "signing in presses no button")
		})
	}
}
