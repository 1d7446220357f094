package codex_test

import (
	"testing"

	"berth/internal/harness/codex/codextest"
	"berth/internal/loopbacktest"
)

func TestMain(m *testing.M) { loopbacktest.Main(m, codextest.Install) }
