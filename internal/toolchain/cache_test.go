package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"berth/internal/fault"
)

func tool(build func(ctx context.Context, dir string) error) recipe {
	return recipe{name: "tool", title: "Tool", build: build}
}

func buildNothing(context.Context, string) error { return nil }

func assertUnavailable(t *testing.T, err error, words string) {
	t.Helper()
	require.Error(t, err)
	assert.Equal(t, fault.DependencyUnavailable, fault.From(err).Code)
	assert.Contains(t, fault.From(err).Message, words)
}

func TestOverlappingInstallersShareOneInstall(t *testing.T) {
	// Two Caches have only the directory in common, as two processes do.
	dir := t.TempDir()
	first, second := &Cache{Dir: dir}, &Cache{Dir: dir}
	var (
		builds    int
		secondDir string
		other     errgroup.Group
	)
	count := func(ctx context.Context, dir string) error {
		builds++
		return buildNothing(ctx, dir)
	}

	firstDir, err := first.ensure(t.Context(), tool(func(ctx context.Context, dir string) error {
		progress := make(chan string, 2)
		other.Go(func() (err error) {
			secondDir, err = second.ensure(ctx, tool(count), func(step string) { progress <- step })
			return err
		})
		assert.Equal(t, "Still installing Tool", <-progress)
		return count(ctx, dir)
	}), nil)

	require.NoError(t, err)
	require.NoError(t, other.Wait())
	assert.Equal(t, firstDir, secondDir)
	assert.Equal(t, 1, builds)
}

func TestACancelledInstallLeavesNothing(t *testing.T) {
	cache := &Cache{Dir: t.TempDir()}
	ctx, cancel := context.WithCancel(t.Context())
	var attempt string

	_, err := cache.ensure(ctx, tool(func(_ context.Context, dir string) error {
		attempt = dir
		cancel()
		return unavailable(nil, "The installer was killed")
	}), nil)

	require.ErrorIs(t, err, context.Canceled)
	assert.NoDirExists(t, attempt)
	_, finished := cache.finished("tool")
	assert.False(t, finished)
}

func TestWhatAKilledInstallLeftIsNeverUsed(t *testing.T) {
	cache := &Cache{Dir: t.TempDir()}
	var abandoned string
	require.Panics(t, func() {
		_, _ = cache.ensure(t.Context(), tool(func(_ context.Context, dir string) error {
			abandoned = script(t, dir, "half", "")
			panic("killed")
		}), nil)
	})
	_, finished := cache.finished("tool")
	require.False(t, finished)

	dir, err := cache.ensure(t.Context(), tool(buildNothing), nil)

	require.NoError(t, err)
	assert.NoFileExists(t, abandoned)
	assert.NoFileExists(t, filepath.Join(dir, "half"))
}

func TestAnInstallRemovedByHandIsMadeAgain(t *testing.T) {
	cache := &Cache{Dir: t.TempDir()}
	removed, err := cache.ensure(t.Context(), tool(buildNothing), nil)
	require.NoError(t, err)
	require.NoError(t, os.Remove(removed))

	dir, err := cache.ensure(t.Context(), tool(buildNothing), nil)

	require.NoError(t, err)
	assert.DirExists(t, dir)
}

func TestPathsHoldNoSymbolicLinks(t *testing.T) {
	target, link := realTempDir(t), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(target, link))
	cache := &Cache{Dir: link}

	made, err := cache.ensure(t.Context(), tool(buildNothing), nil)
	require.NoError(t, err)
	found, _ := cache.finished("tool")

	assert.Equal(t, filepath.Join(target, "tool.d"), filepath.Dir(made))
	assert.Equal(t, made, found)
}

func TestAnUnusableCacheDirectoryIsNamed(t *testing.T) {
	file := script(t, t.TempDir(), "file", "")

	_, err := (&Cache{Dir: file}).ensure(t.Context(), tool(buildNothing), nil)

	assertUnavailable(t, err, file+" is writable")
}
