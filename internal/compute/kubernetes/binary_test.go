package kubernetes_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
)

// binary is the built program.
var binary string

func build(ctx context.Context, dir string) error {
	binary = filepath.Join(dir, "berth")
	command := exec.CommandContext(ctx, "go", "build", "-o", binary, "berth/cmd/berth")
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, output)
	}
	return nil
}

// installation runs the program as an operator would, as a server and as its client.
type installation struct {
	tenant
	env    []string
	server *exec.Cmd
}

func (in tenant) install(env ...string) *installation {
	in.t.Helper()
	b := &installation{tenant: in, env: append(os.Environ(),
		"BERTH_DATA="+in.t.TempDir(), "BERTH_LISTEN=127.0.0.1:0", "BERTH_COMPUTE=kubernetes", "BERTH_KUBECONFIG="+in.Kubeconfig,
		"BERTH_KUBERNETES_NAMESPACE="+in.Namespace, "BERTH_KUBERNETES_IMAGE="+image, "BERTH_AGENT_URL=http://berth.invalid:8700",
	)}
	b.env = append(b.env, env...)
	b.env = append(b.env, "BERTH_API_KEY="+b.run("admin", "key"))
	return b
}

func (b *installation) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(b.t.Context(), binary, args...)
	command.Env = b.env
	return command
}

// run returns the standard output of a command that must succeed.
func (b *installation) run(args ...string) string {
	b.t.Helper()
	command, complaints := b.command(args...), new(strings.Builder)
	command.Stderr = complaints
	output, err := command.Output()
	require.NoError(b.t, err, "berth %v: %s", args, complaints)
	return strings.TrimSpace(string(output))
}

// serve returns the server's address once it listens.
func (b *installation) serve() (url string) {
	b.t.Helper()
	server, log := b.command("serve"), new(apptest.Logs)
	server.Stderr = log
	stdout, err := server.StdoutPipe()
	require.NoError(b.t, err)
	require.NoError(b.t, server.Start())
	b.t.Cleanup(func() {
		_ = server.Wait() // The test's end has killed it.
		if b.t.Failed() {
			b.t.Log("Berth's log:\n" + log.String())
		}
	})
	greeting, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(b.t, err)
	url = strings.TrimSuffix(strings.TrimPrefix(greeting, "Berth is at "), "/console/\n")
	b.server, b.env = server, append(b.env, "BERTH_URL="+url)
	return url
}

func (b *installation) kill() {
	b.t.Helper()
	require.NoError(b.t, b.server.Process.Kill())
	_, err := b.server.Process.Wait()
	require.NoError(b.t, err)
}

func (b *installation) agent(name string) (a agent.Agent) {
	b.t.Helper()
	require.NoError(b.t, json.Unmarshal([]byte(b.run("agent", "get", name, "--json")), &a))
	return a
}

func (b *installation) awaitStatus(name string, want agent.Status) (a agent.Agent) {
	b.t.Helper()
	for giveUp := time.Now().Add(patience); ; time.Sleep(tick) {
		if a = b.agent(name); a.Runtime.Status == want {
			return a
		}
		require.True(b.t, time.Now().Before(giveUp), "waiting for %s: %+v", want, a.Runtime)
	}
}
