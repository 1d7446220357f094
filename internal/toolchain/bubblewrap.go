package toolchain

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
)

const bubblewrapName = "bubblewrap"

// Bubblewrap returns the path of the bwrap program: the one on the PATH, or
// else a private copy from conda-forge.
func (c *Cache) Bubblewrap(ctx context.Context, progress func(string)) (string, error) {
	if runtime.GOOS != "linux" {
		return "", unavailable(nil, "The bubblewrap sandbox needs Linux")
	}
	if path, err := exec.LookPath("bwrap"); err == nil {
		return realPath(path)
	}
	dir, ok := c.finished(bubblewrapName)
	if !ok {
		micromamba, err := exec.LookPath("micromamba")
		if err != nil {
			return "", unavailable(err, `The sandbox program is missing. Install the package "bubblewrap" with the system's package manager`)
		}
		build := fromCondaForge(micromamba, "The package \"bubblewrap\"", bubblewrapName)
		if dir, err = c.ensure(ctx, recipe{bubblewrapName, "bubblewrap", build}, progress); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, prefixDir, "bin", "bwrap"), nil
}
