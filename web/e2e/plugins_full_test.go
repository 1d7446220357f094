//go:build full

package e2e

import (
	"testing"

	"berth/internal/provider/providertest"
)

func TestOpenClawHasOnlyTheToolThatTheFormLeftOn(t *testing.T) {
	deployWithOneOfTwoTools(t, "OpenClaw", "acme-notes-v2__", providertest.ToolCall)
}
