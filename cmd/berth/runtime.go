package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"berth/internal/harness/codex"
	"berth/internal/harness/fronted"
	"berth/internal/harness/openclaw"
	"berth/internal/toolchain"
)

// cacheFlags are shared by the commands that install programs.
type cacheFlags struct {
	CacheDir   string `type:"path" placeholder:"DIR" help:"Where runtimes are installed. The default is berth in your cache directory."`
	NodeMirror string `default:"${node}" placeholder:"URL" help:"Where to download Node, if neither a recent one nor micromamba is on the PATH."`
}

func (f cacheFlags) cache() (cache *toolchain.Cache, err error) {
	cache = &toolchain.Cache{Dir: f.CacheDir, NodeMirror: f.NodeMirror}
	if cache.Dir == "" {
		cache.Dir, err = toolchain.DefaultDir()
	}
	return cache, err
}

type runtimeInstallCommand struct {
	cacheFlags
}

func (c runtimeInstallCommand) Run(ctx context.Context, log *slog.Logger) error {
	cache, err := c.cache()
	if err != nil {
		return err
	}
	progress := func(activity string) { fmt.Fprintln(os.Stderr, activity) }
	// This layout needs every program that the others do.
	if err := fronted.New(openclaw.New(cache), codex.New(cache)).Install(ctx, progress); err != nil {
		return err
	}
	if err := openclaw.New(cache).InstallSlack(ctx, progress); err != nil {
		return err
	}
	if _, err := cache.Bubblewrap(ctx, progress); err != nil {
		log.WarnContext(ctx, "Agents will have no sandbox", "reason", err)
	}
	fmt.Printf("OpenClaw %s and Codex %s are installed in %s\n", openclaw.Version, codex.Version, cache.Dir)
	return nil
}
