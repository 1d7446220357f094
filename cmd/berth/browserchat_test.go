package main_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/naming"
)

func TestBrowserChatIsRefusedWhereAgentsWouldHaveNoSafeOrigin(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	const behindProxy = "--public-url https://berth.example.com "
	for flags, refusal := range map[string]string{
		"--browser-chat --listen 0.0.0.0:0":                                              "needs --browser-chat-domain",
		behindProxy + "--browser-chat":                                                   "needs --browser-chat-domain",
		"--browser-chat-domain agents.example.net":                                       "needs an https --public-url",
		behindProxy + "--browser-chat-domain http://agents.example.net":                  "HTTPS only",
		behindProxy + "--browser-chat-domain 192.0.2.7":                                  "must look like",
		behindProxy + "--browser-chat-domain https://*.Agents.example.com/":              "must be outside example.com",
		"--public-url https://Berth.Corp.internal --browser-chat-domain a.corp.internal": "must be outside corp.internal",
	} {
		assert.Contains(t, sh.failure(strings.Fields("serve "+flags)...), refusal, flags)
	}
	assert.NoDirExists(t, sh.data(""))
}

func TestOnLoopbackTheFlagGivesAgentsOriginsBeneathLocalhost(t *testing.T) {
	t.Parallel()
	for setting, status := range map[string]int{"false": http.StatusBadRequest, "true": http.StatusUnauthorized} {
		berth := newShell(t).with("BERTH_BROWSER_CHAT=" + setting).serve()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, berth.url+"/healthz", nil)
		require.NoError(t, err)
		request.Host = strings.Replace(naming.NewID("agt"), "_", "-", 1) + ".localhost"

		reply, err := http.DefaultClient.Do(request)

		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		assert.Equal(t, status, reply.StatusCode, setting)
		berth.stop()
	}
}
