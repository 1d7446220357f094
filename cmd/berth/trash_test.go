package main_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/web/api/apitest"
)

func TestTheRetentionAndTheOpenClawHomeReachDeletion(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "openclaw.json"), []byte("{}"), 0o600))
	sh := newShell(t).with("BERTH_TRASH_RETENTION=300d", "BERTH_OPENCLAW_HOME="+home)
	api := sh.serve().WithKey(sh.line("admin", "key"))
	ns := "/namespaces/" + api.Get("/namespaces").Text("data.0.id")
	config := api.Post(ns+"/configurations", apitest.Object{"kind": "agent", "values": apitest.Object{}}).Expect(http.StatusCreated).Text("data.id")
	id := api.Post(ns+"/agents", apitest.Object{"name": "Triage", "configurationId": config}).Expect(http.StatusCreated).Text("data.id")

	until, err := time.Parse(time.RFC3339, api.Get(ns+"/agents/"+id+"/deletion-preview").Text("data.restorableUntil"))

	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().AddDate(0, 0, 300), until, 12*time.Hour)
	assert.Contains(t, api.Delete(ns+"/agents/main").Refused(fault.AgentNotImported), "berth import "+home)
}

func TestABadRetentionOrOpenClawHomeIsNamedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("BERTH_LISTEN=127.0.0.1:0")

	for _, value := range []string{"0", "-1h", "7", "a week", "1.5d"} {
		assert.Contains(t, sh.failure("serve", "--trash-retention="+value), "such as 7d", value)
	}
	assert.Contains(t, sh.failure("serve", "--openclaw-home", "missing"), "--openclaw-home")
	assert.NoDirExists(t, sh.data(""))
}
