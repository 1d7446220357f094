package openclaw

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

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
