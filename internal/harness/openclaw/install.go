package openclaw

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"berth/internal/compute"
	"berth/internal/fault"
	"berth/internal/toolchain"
)

// Version is the release of OpenClaw that Berth installs and is tested with.
const Version = "2026.9.5"

// schemaFile holds the output of "openclaw config schema", which takes seconds.
const schemaFile = "config.schema.json"

var npmPackage = toolchain.Package{Name: "openclaw", Version: Version, Title: "OpenClaw"}

// installation is OpenClaw on disk, with the Node that runs it.
type installation struct {
	node toolchain.Node
	dir  string
}

// command is the command line that runs OpenClaw with args.
func (i installation) command(args ...string) []string {
	return append([]string{i.node.Path, filepath.Join(npmPackage.Root(i.dir), "openclaw.mjs")}, args...)
}

// Installed reports whether Install has finished, in this process or another.
func (h *Harness) Installed() bool {
	if !h.seenInstalled.Load() {
		_, err := h.installation()
		h.seenInstalled.Store(err == nil)
	}
	return h.seenInstalled.Load()
}

// Release implements [harness.Runtime].
func (*Harness) Release() string { return "OpenClaw " + Version }

// Install fetches Node and OpenClaw unless they are in the cache.
func (h *Harness) Install(ctx context.Context, progress func(string)) error {
	withSchema := npmPackage
	withSchema.Finish = func(ctx context.Context, node toolchain.Node, dir string) error {
		if err := (installation{node, dir}).saveSchema(ctx); err != nil {
			return fault.New(fault.DependencyUnavailable, "OpenClaw %s was downloaded but does not run on this machine. Berth's log has its output", Version).Because(err)
		}
		return nil
	}
	_, err := h.cache.Package(ctx, withSchema, progress)
	return err
}

func (h *Harness) installation() (installation, error) {
	if dir, ok := h.cache.FindPackage(npmPackage); ok {
		if node, ok := h.cache.FindNode(); ok {
			return installation{node, dir}, nil
		}
	}
	return installation{}, fault.New(fault.DependencyUnavailable, `OpenClaw is not installed yet. Deploy an Agent, or run "berth runtime install"`)
}

// imageNode is where the runtime image has Node.
var imageNode = toolchain.Node{Path: "/usr/local/bin/node"}

// installationFor returns OpenClaw as an Agent placed there sees it.
func (h *Harness) installationFor(at compute.Placement) (installation, error) {
	if at.Runtimes != "" {
		return installation{imageNode, npmPackage.In(at.Runtimes)}, nil
	}
	return h.installation()
}

// saveSchema is also OpenClaw's first run, in which it finishes its own setup.
// That could not happen later, when the install is read-only.
func (i installation) saveSchema(ctx context.Context) error {
	// An empty home keeps the user's own OpenClaw, and its plugins, out of it.
	home, err := os.MkdirTemp(i.dir, "home")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)

	schema, err := i.run(ctx, home, "config", "schema")
	if err != nil {
		return err
	}
	if !json.Valid(schema) {
		return errors.New("openclaw config schema: the output is not JSON")
	}
	return os.WriteFile(filepath.Join(i.dir, schemaFile), schema, 0o644)
}

// run returns the output of one OpenClaw command, even if the command fails.
func (i installation) run(ctx context.Context, home string, args ...string) ([]byte, error) {
	command := i.command(args...)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = home
	cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home}
	for name, value := range i.environment() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return output, fmt.Errorf("openclaw %v: %w: %s", args, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return output, nil
}

// environment is what every run of OpenClaw gets. It leaves restarts, repairs,
// updates and the Configuration to Berth.
func (i installation) environment() map[string]string {
	return map[string]string{
		"PATH": i.node.Bin() + ":/usr/local/bin:/usr/bin:/bin",
		// Without this, a failed start launches a repair agent instead of exiting.
		"OPENCLAW_SUPERVISOR_MODE":     "external",
		"OPENCLAW_NO_RESPAWN":          "1",
		"OPENCLAW_CONFIG_READONLY":     "1",
		"OPENCLAW_EXEC_SHELL_SNAPSHOT": "0",
		"OPENCLAW_NO_AUTO_UPDATE":      "1",
		"OPENCLAW_DISABLE_BONJOUR":     "1",
		"OPENCLAW_OFFLINE":             "1",
		"DO_NOT_TRACK":                 "1",
		// OpenClaw may try to install a plugin as it starts; this fails that fast.
		"npm_config_offline": "true",
	}
}
