//go:build full

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBerthWorksUnpackedFromAnArchiveOutsideTheCheckout(t *testing.T) {
	commands, _ := commandsOf(t, gettingStarted)
	dir := t.TempDir()
	typeIn(t, checkoutRoot, commands[building], "DIST="+dir, "PLATFORMS=linux/"+runtime.GOARCH)

	unpack := strings.ReplaceAll(strings.Join(commands[fromArchive], "\n"), "amd64", runtime.GOARCH)
	printed := followGettingStarted(t, dir, strings.Split(unpack, "\n"))

	assert.Contains(t, printed, "berth "+run(t, "git", "describe", "--tags", "--always", "--dirty")+"\n")
	assert.FileExists(t, filepath.Join(dir, "berth.service"))
	licences, err := os.ReadFile(filepath.Join(dir, "THIRD_PARTY_LICENCES"))
	require.NoError(t, err)
	titles := strings.Join(regexp.MustCompile(`(?m)^==== .*`).FindAllString(string(licences), -1), "\n")
	for _, included := range []string{"Go go1", "htmx", "modernc.org/sqlite@", "github.com/prometheus/client_golang@"} {
		assert.Contains(t, titles, "==== "+included)
	}
	assert.NotContains(t, titles, "chromedp", "only the tests use that")
}

func TestBerthWorksInstalledWithGoFromAClone(t *testing.T) {
	commands, _ := commandsOf(t, gettingStarted)
	clone := t.TempDir()
	run(t, "git", "clone", "--quiet", "file://"+run(t, "git", "rev-parse", "--show-toplevel"), clone)
	run(t, "git", "-C", clone, "tag", "v1.999.0")

	// It then works in an empty directory, so that nothing can be read from the clone.
	printed := followGettingStarted(t, clone, append(commands[fromSource], `cd "$ELSEWHERE"`), "ELSEWHERE="+t.TempDir(),
		"GOPATH="+t.TempDir(), "GOBIN=", "GOMODCACHE="+run(t, "go", "env", "GOMODCACHE"), "GOPROXY=off",
		"GOFLAGS=-buildvcs=auto") // That is Go's default, which a machine's settings may have changed.

	assert.Contains(t, printed, "berth v1.999.0\n")
}
