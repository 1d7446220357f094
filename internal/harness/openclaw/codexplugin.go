package openclaw

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"berth/internal/compute"
	"berth/internal/fault"
	"berth/internal/toolchain"
)

var codexPlugin = toolchain.Package{
	Name: "@openclaw/codex", Version: Version, Title: "OpenClaw's Codex plugin", Finish: dropCodexBuilds,
}

// InstallFront fetches what [Harness.LaunchFront] needs, unless it is in the cache.
func (h *Harness) InstallFront(ctx context.Context, progress func(string)) error {
	if err := h.Install(ctx, progress); err != nil {
		return err
	}
	_, err := h.cache.Package(ctx, codexPlugin, progress)
	return err
}

// dropCodexBuilds removes the plugin's own Codex, which is 95% of its size and
// never runs. The small package that would start it stays: OpenClaw loads no
// plugin that lacks a dependency.
func dropCodexBuilds(_ context.Context, _ toolchain.Node, dir string) error {
	modules, err := os.OpenRoot(filepath.Join(dir, "node_modules"))
	if err != nil {
		return err
	}
	defer modules.Close()
	builds, err := fs.Glob(modules.FS(), "@openai/codex-*")
	for _, build := range builds {
		err = errors.Join(err, modules.RemoveAll(build))
	}
	return err
}

// copyPlugin replaces $2 with a copy of $1, links $4 to $3, and becomes the
// command that follows. It runs inside the sandbox, with the Agent's rights.
const copyPlugin = `rm -rf "$2" && cp -Rp "$1" "$2" && mkdir -p "${4%/*}" && ln -s "$3" "$4" && shift 4 && exec "$@"`

// withCodexPlugin makes each start of gateway begin with a fresh copy of the
// plugin. OpenClaw trusts an official plugin only if it finds it as an npm
// install in its state directory, where it also expects to be able to write,
// with a link back to OpenClaw itself.
func (h *Harness) withCodexPlugin(gateway compute.Process, at compute.Placement) (compute.Process, error) {
	installed, err := h.installation()
	if err != nil {
		return compute.Process{}, err
	}
	source, ok := h.cache.FindPackage(codexPlugin)
	if !ok {
		return compute.Process{}, fault.New(fault.DependencyUnavailable, "%s is not installed yet. Deploy the Agent again", codexPlugin.Title)
	}
	target := path.Join(at.State, "npm")
	gateway.Command = append([]string{
		"/bin/sh", "-c", copyPlugin, "sh",
		source, target, npmPackage.Root(installed.dir), npmPackage.Root(codexPlugin.Root(target)),
	}, gateway.Command...)
	gateway.Installs = append(gateway.Installs, source)
	return gateway, nil
}
