package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
)

// prefixDir is where, within an install, a program's bin and lib are.
const prefixDir = "prefix"

// fromCondaForge returns a build step that installs the package matching spec.
func fromCondaForge(micromamba, title, spec string) func(context.Context, string) error {
	return func(ctx context.Context, dir string) error {
		// A root of its own keeps the downloads out of the user's conda setup.
		downloads := filepath.Join(dir, "downloads")
		err := run(exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet",
			"--root-prefix", downloads, "--prefix", filepath.Join(dir, prefixDir),
			"--override-channels", "--channel", "conda-forge", spec))
		if err != nil {
			return unavailable(err, "%s could not be fetched from conda-forge. Check the network, or install it with the system's package manager", title)
		}
		return os.RemoveAll(downloads)
	}
}
