package codex

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	"berth/internal/chatgpt"
	"berth/internal/compute"
	"berth/internal/harness"
)

const (
	keyVariable = "AGENT_MODEL_KEY"
	// appsVariable holds the token for hosted plugins behind a proxy. Unless told,
	// Codex sends its own only to ChatGPT's address.
	appsVariable = "CODEX_CONNECTORS_TOKEN"
)

// Launch returns the app-server for spec. Secrets travel only in its
// environment, and of spec.Token it learns only the digest. For hosted plugins
// it asks ChatGPT's catalogue, which may fail.
func (h *Harness) Launch(spec harness.Spec, at compute.Placement) (compute.Process, error) {
	installed, err := h.installationFor(at)
	if err != nil {
		return compute.Process{}, err
	}
	hosted, err := hostedSettings(spec)
	if err != nil {
		return compute.Process{}, err
	}
	all := settings(spec)
	maps.Copy(all, hosted)
	overrides, err := arguments(all)
	if err != nil {
		return compute.Process{}, err
	}
	return compute.Process{
		Name: string(harness.Codex),
		Command: append([]string{
			installed.program, "app-server",
			"--listen", fmt.Sprintf("ws://127.0.0.1:%d", at.Port),
			"--ws-auth", "capability-token",
			"--ws-token-sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(spec.Token))),
		}, overrides...),
		Env:       environment(spec),
		Installs:  []string{installed.dir},
		ReadyPath: "/readyz",
		Secrets:   spec.Secrets(),
	}, nil
}

// environment leaves CODEX_HOME unset, so that Codex keeps its threads in the
// Agent's home, apart from the state of a gateway that runs beside it.
func environment(spec harness.Spec) map[string]string {
	env := map[string]string{}
	for name, value := range spec.Env {
		// A binding must not move that home, or sign Codex in as someone else.
		if !strings.HasPrefix(name, "CODEX_") {
			env[name] = value
		}
	}
	for alias, id := range aliases(spec.Servers) {
		if token := spec.Servers[id].Token; token != "" {
			env[tokenVariable(alias)] = token
		}
	}
	env["PATH"] = "/usr/local/bin:/usr/bin:/bin"
	// The second part logs why a turn failed.
	env["RUST_LOG"] = "error,codex_core::session::turn=info"
	env["NO_COLOR"] = "1"
	switch {
	case spec.AccessToken != "":
		env["CODEX_ACCESS_TOKEN"] = spec.AccessToken
		env["CODEX_AUTHAPI_BASE_URL"] = authURL(spec.Model.BaseURL) + "/api/accounts"
		if authURL(spec.Model.BaseURL) != chatgpt.DefaultAuthURL {
			env[appsVariable] = spec.AccessToken
		}
	case spec.ModelKey != "":
		env[keyVariable] = spec.ModelKey
	}
	return env
}

// chatgptURL is where Codex reads the policies of a service account's workspace.
func chatgptURL(backend string) string { return chatgpt.Client{BackendURL: backend}.Service() }

// authURL is where Codex asks whose token it has. A proxy for the backend must
// serve that too, so that the token never goes past it.
func authURL(backend string) string {
	if parent := chatgptURL(backend); parent != chatgptURL(chatgpt.DefaultBackendURL) {
		return strings.TrimSuffix(parent, "/backend-api")
	}
	return chatgpt.DefaultAuthURL
}
