package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
)

// prefixDir is where, within an install, a program's bin and lib are.
const prefixDir = "prefix"

// CondaForge installs the packages matching specs as name, unless they are
// there, and returns the directory of their programs. Other specs need another name.
func (c *Cache) CondaForge(ctx context.Context, name string, specs ...string) (string, error) {
	build := func(ctx context.Context, dir string) error {
		micromamba, err := exec.LookPath("micromamba")
		if err != nil {
			return unavailable(err, "%s comes from conda-forge. Install micromamba to fetch it", name)
		}
		return fromCondaForge(micromamba, name, specs...)(ctx, dir)
	}
	dir, err := c.ensure(ctx, recipe{name, name, build}, nil)
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, prefixDir, "bin"), nil
}

// fromCondaForge returns a build step that installs the packages matching specs.
func fromCondaForge(micromamba, title string, specs ...string) func(context.Context, string) error {
	return func(ctx context.Context, dir string) error {
		// A root of its own keeps the downloads out of the user's conda setup.
		downloads := filepath.Join(dir, "downloads")
		create := exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet",
			"--root-prefix", downloads, "--prefix", filepath.Join(dir, prefixDir),
			"--override-channels", "--channel", "conda-forge")
		create.Args = append(create.Args, specs...)
		if err := run(create); err != nil {
			return unavailable(err, "%s could not be fetched from conda-forge. Check the network, or install it with the system's package manager", title)
		}
		return os.RemoveAll(downloads)
	}
}
