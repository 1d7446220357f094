package apptest

import (
	"net"
	"path/filepath"
	"strconv"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/harness/harnesstest"
)

// AgentPath is a path in the place where the local driver keeps an Agent.
func (b *Berth) AgentPath(agentID string, below ...string) string {
	return filepath.Join(b.Installation.Dir, "agents", agentID, filepath.Join(below...))
}

// Trashed lists the directories that an Agent has in the trash.
func (b *Berth) Trashed(agentID string) []string {
	b.tb.Helper()
	found, err := filepath.Glob(filepath.Join(b.Installation.Dir, "trash", agentID+"*"))
	require.NoError(b.tb, err)
	return found
}

// AssertVacated asks the machine, not Berth, whether an Agent has left its
// processes, its place and the given ports.
func (b *Berth) AssertVacated(agentID string, ports ...int) {
	b.tb.Helper()
	assert.Empty(b.tb, harnesstest.Processes(b.tb, agentID))
	assert.NoDirExists(b.tb, b.AgentPath(agentID))
	for _, port := range ports {
		conn, err := new(net.Dialer).DialContext(b.tb.Context(), "tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err == nil {
			conn.Close()
			b.tb.Errorf("port %d is still open", port)
		}
	}
}
