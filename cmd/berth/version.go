package main

import (
	"fmt"
	"runtime"

	"berth/internal/db"
	"berth/internal/harness/codex"
	"berth/internal/harness/openclaw"
	"berth/internal/version"
)

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Printf("berth %s\nBuilt with %s for %s/%s\nData format %d\nRuns OpenClaw %s and Codex %s\n",
		version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH, db.Format(), openclaw.Version, codex.Version)
	return err
}
