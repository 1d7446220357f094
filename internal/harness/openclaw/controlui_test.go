package openclaw_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBrowserChatServesTheControlUIBehindTheSameToken(t *testing.T) {
	t.Parallel()
	spec := specFor(`{"gateway":{
		"auth":{"mode":"trusted-proxy"},"trustedProxies":["127.0.0.1"],"terminal":{"enabled":true},"nodes":{"pairing":{"autoApproveLocal":false}},
		"controlUi":{"enabled":false,"root":"/a/workspace","basePath":"/ui","embedSandbox":"strict"}}}`, compatible)
	spec.BrowserOrigin = "http://quill.localhost:8700"

	assert.JSONEq(t, `{"mode":"local","bind":"loopback","port":4242,
		"auth":{"mode":"token","token":{"source":"env","provider":"default","id":"OPENCLAW_GATEWAY_TOKEN"}},
		"terminal":{"enabled":false},"nodes":{"pairing":{"autoApproveLocal":true}},
		"controlUi":{"enabled":true,"communityInvite":false,"embedSandbox":"strict"}}`, setting(t, launch(t, spec), "gateway"))
}
