package audit_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/audit"
)

func TestLogLinesCarryTheirRequestID(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	log := slog.New(audit.LogHandler(slog.NewTextHandler(&out, nil))).With("agent", "agt_1")

	log.InfoContext(audit.WithRequestID(t.Context(), "req_1"), "deployed")

	assert.Contains(t, out.String(), "agent=agt_1 request_id=req_1")
}
