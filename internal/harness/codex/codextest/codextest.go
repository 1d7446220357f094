// Package codextest gives tests the real Codex, from the user's cache.
package codextest

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/harness/codex"
	"berth/internal/toolchain"
)

// shared is one Harness for the test binary.
var shared = sync.OnceValues(func() (*codex.Harness, error) {
	dir, err := toolchain.DefaultDir()
	if err != nil {
		return nil, err
	}
	return codex.New(&toolchain.Cache{Dir: dir}), nil
})

// Install fetches Codex unless it is in the cache. Tests that leave the
// network pass it to loopbacktest.Main.
func Install(ctx context.Context) error {
	harness, err := shared()
	if err != nil {
		return err
	}
	return harness.Install(ctx, nil)
}

// Installed returns the shared Harness, installing Codex first if need be.
func Installed(tb testing.TB) *codex.Harness {
	tb.Helper()
	harness, err := shared()
	require.NoError(tb, err)
	require.NoError(tb, harness.Install(tb.Context(), nil))
	return harness
}
