// Package openclawtest gives tests the real OpenClaw, from the user's cache.
package openclawtest

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/harness/openclaw"
	"berth/internal/toolchain"
)

// shared is one Harness for the test binary, so the schema is compiled once.
var shared = sync.OnceValues(func() (*openclaw.Harness, error) {
	dir, err := toolchain.DefaultDir()
	if err != nil {
		return nil, err
	}
	return openclaw.New(&toolchain.Cache{Dir: dir}), nil
})

// Install fetches OpenClaw unless it is in the cache. Tests that leave the
// network pass it to loopbacktest.Main.
func Install(ctx context.Context) error {
	harness, err := shared()
	if err != nil {
		return err
	}
	return harness.Install(ctx, nil)
}

// Installed returns the shared Harness, installing OpenClaw first if need be.
func Installed(tb testing.TB) *openclaw.Harness {
	tb.Helper()
	harness, err := shared()
	require.NoError(tb, err)
	require.NoError(tb, harness.Install(tb.Context(), nil))
	return harness
}
