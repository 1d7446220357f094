package toolchain

import (
	"context"
	"os/exec"
)

// InstalledBubblewrap is [Cache.Bubblewrap] for a caller that must fetch nothing.
func (c *Cache) InstalledBubblewrap(ctx context.Context, progress func(string)) (string, error) {
	if _, cached := c.finished(bubblewrapName); !cached {
		if _, err := exec.LookPath("bwrap"); err != nil {
			return "", err
		}
	}
	return c.Bubblewrap(ctx, progress)
}
