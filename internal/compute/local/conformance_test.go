package local_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/compute/computetest"
	"berth/internal/compute/local"
)

func TestConformance(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		computetest.Run(t, computetest.Subject{Driver: f.Driver, Occupy: func(t *testing.T, agentID string) func() {
			theirs := writeFile(t, filepath.Join(f.dataDir, "agents", agentID, "notes"), "theirs")
			return func() { assert.Equal(t, "theirs", readFile(t, theirs)) }
		}})
	})
}
