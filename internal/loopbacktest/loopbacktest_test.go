package loopbacktest_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/loopbacktest"
	"berth/internal/toolchain"
)

const (
	// outerVariable names the network namespace that the prepare step ran in.
	outerVariable = "TEST_OUTER_NAMESPACE"
	namespaceLink = "/proc/self/ns/net"
)

func TestMain(m *testing.M) {
	loopbacktest.Main(m, func(context.Context) error {
		namespace, err := os.Readlink(namespaceLink)
		if err != nil {
			return err
		}
		return os.Setenv(outerVariable, namespace)
	})
}

func TestPrepareStepsRunBeforeTheNetworkIsLeft(t *testing.T) {
	inner, err := os.Readlink(namespaceLink)
	require.NoError(t, err)

	assert.NotEmpty(t, os.Getenv(outerVariable))
	assert.NotEqual(t, os.Getenv(outerVariable), inner)
}

func TestOnlyLoopbackIsUp(t *testing.T) {
	interfaces, err := net.Interfaces()
	require.NoError(t, err)

	var up []string
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 {
			up = append(up, each.Name)
		}
	}
	assert.Equal(t, []string{"lo"}, up)
}

func TestServersOnLoopbackAnswer(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()

	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	assert.NoError(t, conn.Close())
}

func TestTheWorkingDirectoryIsKept(t *testing.T) {
	assert.FileExists(t, "loopbacktest.go")
}

func TestASandboxCanStartInside(t *testing.T) {
	dir, err := toolchain.DefaultDir()
	require.NoError(t, err)
	bwrap, err := (&toolchain.Cache{Dir: dir}).Bubblewrap(t.Context(), nil)
	require.NoError(t, err)

	output, err := exec.CommandContext(t.Context(), bwrap, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
		"--unshare-user", "--unshare-pid", "echo", "nested").CombinedOutput()

	require.NoError(t, err, "%s", output)
	assert.Equal(t, "nested\n", string(output))
}
