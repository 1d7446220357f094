package toolchain

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	// keptOutput is how much of a failed installer's output goes in its error.
	keptOutput = 2 << 10
	// pipeGrace bounds the wait for children that hold an installer's output open.
	pipeGrace = 5 * time.Second
)

// run runs an installer. Its error ends with the installer's last words.
func run(cmd *exec.Cmd) error {
	cmd.WaitDelay = pipeGrace
	output, err := cmd.CombinedOutput()
	if err != nil {
		tail := bytes.TrimSpace(output[max(0, len(output)-keptOutput):])
		return fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, tail)
	}
	return nil
}
