//go:build full

package e2e

import (
	"testing"

	"berth/internal/harness"
)

func TestAnOpenClawConversationGoesOnAfterARestoreToAnotherPath(t *testing.T) {
	converseAcrossARestore(t, harness.OpenClaw)
}
