package main_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARestoreTakesTheKeyFromItsVariableAndThenWritesNoKeyFile(t *testing.T) {
	t.Parallel()
	keyless := newShell(t)
	sh := keyless.with("BERTH_MASTER_KEY=" + strings.Repeat("5c", 32))
	apiKey := sh.line("admin", "key")
	assert.Contains(t, keyless.failure("backup", "saved"), "master.key is missing")
	assert.Regexp(t, `^Backed up the database and the Agents' files .*\nThe master key is not in it`, sh.output("backup", "saved"))
	require.NoError(t, os.RemoveAll(sh.data("")))

	assert.Contains(t, keyless.failure("restore", "saved"), "--key-file")
	assert.Contains(t, keyless.failure("restore", "saved", "--key-file", "absent"), filepath.Join(sh.dir, "absent"))
	assert.NoDirExists(t, sh.data(""))
	sh.output("restore", "saved")

	assert.NoFileExists(t, sh.data("master.key"))
	sh.serve().WithKey(apiKey).Get("/namespaces").Expect(http.StatusOK)
}
