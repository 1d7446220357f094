package main_test

import (
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/installation"
)

func TestTheFirstStartPrintsALinkAndSIGTERMEndsItWell(t *testing.T) {
	t.Parallel()
	berth := newShell(t).serve()

	var link string
	for found := false; !found; _, link, found = strings.Cut(berth.printed.Text(), berth.url+"/console/welcome/") {
		require.True(t, berth.printed.Scan(), "no link was printed")
	}
	berth.Get("/console/welcome/" + link).Expect(http.StatusOK)

	log := berth.stop()
	assert.Contains(t, log, "shutting down")
	assert.NotContains(t, log, link)
	assert.NotContains(t, log, "level=ERROR")
}

func TestADirectoryHasOneServerAtATime(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	first := sh.serve()

	assert.Contains(t, sh.failure("serve", "--listen", "127.0.0.1:0"), "another Berth is already serving")
	assert.Contains(t, sh.failure("serve", "--data", "other", "--listen", strings.TrimPrefix(first.url, "http://")), "--listen")
	assert.Contains(t, sh.line("admin", "link"), first.url)

	first.stop()
	sh.serve()
}

func TestVariablesStandInForFlags(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("BERTH_DATA=elsewhere", "BERTH_LOG_FORMAT=json")

	berth := sh.serve()
	berth.WithKey(sh.line("admin", "key")).Get("/installation").Expect(http.StatusOK)

	assert.FileExists(t, filepath.Join(sh.dir, "elsewhere", installation.DatabaseFile))
	assert.NoDirExists(t, sh.data(""))
	for line := range strings.Lines(berth.stop()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
	sh = sh.with("BERTH_PUBLIC_URL=https://example.com/tools/agents/")
	assert.Contains(t, sh.line("admin", "link"), "https://example.com/tools/agents/console/welcome/")
	assert.Contains(t, sh.line("admin", "link", "--public-url", "https://flag.example"), "https://flag.example/console/welcome/")
}

func TestAnEmptyVariableCountsAsUnset(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("BERTH_DATA=", "BERTH_LOG_LEVEL=", "BERTH_EXPIRES_IN=")

	sh.output("admin", "key")

	assert.FileExists(t, sh.data(installation.DatabaseFile))
}

func TestAMistypedAddressIsNamedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("BERTH_LISTEN=127.0.0.1:0")

	for flag, value := range map[string]string{"--public-url": "berth.example.com", "--openai-url": "ftp://localhost", "--anthropic-url": "http://a b"} {
		assert.Contains(t, sh.failure("serve", flag, value), flag)
	}
	assert.NoDirExists(t, sh.data(""))
}

func TestAMissingOrWrongMasterKeyIsNamedAndNothingIsOverwritten(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("BERTH_LISTEN=127.0.0.1:0")
	apiKey, keyFile := sh.line("admin", "key"), sh.data(installation.KeyFile)
	read := func(name string) string {
		content, err := os.ReadFile(sh.data(name))
		require.NoError(t, err)
		return string(content)
	}
	masterKey, database := read(installation.KeyFile), read(installation.DatabaseFile)
	wrongKey := strings.Repeat("ab", 32)

	require.NoError(t, os.Remove(keyFile))
	assert.Contains(t, sh.failure("serve"), keyFile+" is missing")
	assert.Contains(t, sh.with(installation.KeyVariable+"="+wrongKey).failure("admin", "key"), installation.KeyVariable+" does not open")
	assert.NoFileExists(t, keyFile)

	require.NoError(t, os.WriteFile(keyFile, []byte(wrongKey), 0o600))
	assert.Contains(t, sh.failure("serve"), keyFile+" does not open")
	assert.Equal(t, wrongKey, read(installation.KeyFile))
	assert.Equal(t, sha256.Sum256([]byte(database)), sha256.Sum256([]byte(read(installation.DatabaseFile))))

	sh.with(installation.KeyVariable + "=" + masterKey).serve().WithKey(apiKey).Get("/installation").Expect(http.StatusOK)
}
