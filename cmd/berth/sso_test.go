package main_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHalfASingleSignOnIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	assert.Contains(t, sh.failure("serve", "--oidc-issuer", "http://127.0.0.1"), "needs --oidc-client-id")
	assert.Contains(t, sh.with("BERTH_OIDC_CLIENT_SECRET=s3cret").failure("serve"), "needs --oidc-issuer")
	assert.NoDirExists(t, sh.data(""))
}
