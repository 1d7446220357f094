//go:build full

package e2e

import "testing"

func TestOpenClawPushesABranchFromAWorktreeWithoutTheToken(t *testing.T) {
	pushFromAWorktree(t, "OpenClaw")
}
