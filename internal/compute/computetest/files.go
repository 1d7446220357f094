package computetest

import (
	"crypto/rand"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
)

var fileTests = map[string]func(*testing.T, *trial){
	"the workspace is seeded once and whole, and by nothing else": func(t *testing.T, a *trial) {
		require.ErrorIs(t, a.WriteFile(a.ctx, a.id, "SOUL.md", nil), fs.ErrNotExist)
		a.place()
		require.Error(t, a.SeedWorkspace(a.ctx, a.id, map[string]string{"SOUL.md": "half", "../escape": "x"}))
		require.ErrorIs(t, a.WriteFile(a.ctx, a.id, "SOUL.md", nil), fs.ErrNotExist)
		_, err := a.Exec(a.ctx, a.id, compute.Command{Args: []string{"true"}})
		require.ErrorIs(t, err, fs.ErrNotExist)

		require.NoError(t, a.SeedWorkspace(a.ctx, a.id, map[string]string{"SOUL.md": "first", "memory/today.md": "deep"}))
		require.NoError(t, a.SeedWorkspace(a.ctx, a.id, map[string]string{"SOUL.md": "second", "USER.md": "second"}))
		assert.Equal(t, "first deep SOUL.md\nmemory", a.shell(`echo "$(cat SOUL.md) $(cat memory/today.md) $(LC_ALL=C ls)"`))
	},

	"a seed of megabytes arrives": func(t *testing.T, a *trial) {
		var noise strings.Builder
		for noise.Len() < 3<<20 {
			noise.WriteString(rand.Text())
		}
		a.place()
		require.NoError(t, a.SeedWorkspace(a.ctx, a.id, map[string]string{"MEMORY.md": noise.String()}))
		assert.Zero(t, strings.Compare(noise.String(), a.read("MEMORY.md")))
		size, err := a.Measure(a.ctx, a.id)
		require.NoError(t, err)
		assert.InDelta(t, noise.Len(), size, 4<<10)
	},

	"a file is read up to a limit, and replaced byte for byte": func(t *testing.T, a *trial) {
		a.seed()
		content, err := a.ReadFile(a.ctx, a.id, "SOUL.md", 4)
		require.NoError(t, err)
		assert.Equal(t, "calm", string(content))
		_, err = a.ReadFile(a.ctx, a.id, "SOUL.md", 3)
		require.ErrorIs(t, err, compute.ErrTooLarge)
		_, err = a.ReadFile(a.ctx, a.id, "USER.md", 4)
		require.ErrorIs(t, err, fs.ErrNotExist)

		for name, text := range map[string]string{"SOUL.md": "\x00\xff\r\n0\r\n", "USER.md": "", "-rf $(id)": "odd"} {
			require.NoError(t, a.WriteFile(a.ctx, a.id, name, []byte(text)))
			assert.Equal(t, text, a.read(name))
		}
		assert.Zero(t, a.Observe(a.id), "none of that starts the Agent")
	},

	"only plain files at the top of the workspace are reached": func(t *testing.T, a *trial) {
		a.seed()
		a.shell(`ln -s /etc/passwd out; ln -s SOUL.md within; mkfifo fifo; mkdir notes; echo a >notes/a.md`)
		for _, name := range []string{"out", "within", "fifo", "notes"} {
			_, err := a.ReadFile(a.ctx, a.id, name, 1<<20)
			require.ErrorIs(t, err, compute.ErrNotPlainFile, name)
			require.ErrorIs(t, a.WriteFile(a.ctx, a.id, name, nil), compute.ErrNotPlainFile, name)
		}
		for _, name := range []string{"", ".", "..", "../workspace/SOUL.md", "notes/a.md", "/etc/passwd"} {
			_, err := a.ReadFile(a.ctx, a.id, name, 1<<20)
			require.Error(t, err, name)
			require.Error(t, a.WriteFile(a.ctx, a.id, name, nil), name)
		}
		assert.Equal(t, "calm", a.read("SOUL.md"))
	},
}
