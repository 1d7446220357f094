package openclaw_test

import (
	"testing"

	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/loopbacktest"
)

func TestMain(m *testing.M) { loopbacktest.Main(m, openclawtest.Install, openclawtest.InstallSlack) }
