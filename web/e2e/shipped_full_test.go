//go:build full

package e2e

import (
	"testing"

	"berth/internal/harness"
)

func TestEachShippedPresetForOpenClawDeploysAndAnswers(t *testing.T) {
	deployShippedPresets(t, harness.OpenClaw)
}
