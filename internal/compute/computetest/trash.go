package computetest

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
)

var trashTests = map[string]func(*testing.T, *trial){
	"an Agent that was never placed has nothing": func(t *testing.T, a *trial) {
		page, err := a.Logs(a.ctx, a.id, "")
		require.NoError(t, err)
		assert.Empty(t, page.Lines)
		size, err := a.Measure(a.ctx, a.id)
		require.NoError(t, err)
		assert.Zero(t, size)
		assert.Zero(t, a.Observe(a.id))
		require.NoError(t, a.Trash(a.ctx, a.id))
		require.NoError(t, a.Purge(a.ctx, a.id))
		require.ErrorIs(t, a.Restore(a.ctx, a.id), fs.ErrNotExist)
		inPlace, inTrash := a.remains()
		assert.Empty(t, append(inPlace, inTrash...))
	},

	"files wait in the trash until they are restored or purged": func(t *testing.T, a *trial) {
		a.run()
		a.shell(`echo unpushed >work`)
		require.NoError(t, a.Purge(a.ctx, a.id), "which spares what is not in the trash")
		inPlace, inTrash := a.remains()
		assert.NotEmpty(t, inPlace)
		assert.Empty(t, inTrash)

		require.NoError(t, a.Stop(a.ctx, a.id))
		for range 2 {
			require.NoError(t, a.Trash(a.ctx, a.id))
		}
		inPlace, inTrash = a.remains()
		assert.Empty(t, inPlace)
		assert.NotEmpty(t, inTrash)
		_, err := a.ReadFile(a.ctx, a.id, "work", 100)
		require.ErrorIs(t, err, fs.ErrNotExist)

		for range 2 {
			require.NoError(t, a.Restore(a.ctx, a.id))
		}
		assert.Equal(t, "unpushed\n", a.read("work"))

		require.NoError(t, a.Trash(a.ctx, a.id))
		require.NoError(t, a.Purge(a.ctx, a.id))
		inPlace, inTrash = a.remains()
		assert.Empty(t, append(inPlace, inTrash...))
		require.ErrorIs(t, a.Restore(a.ctx, a.id), fs.ErrNotExist)

		a.seed()
		assert.Equal(t, "SOUL.md", a.shell(`ls`), "a new start has none of the old files")
	},

	"foreign storage is named and left alone": func(t *testing.T, a *trial) {
		assertUntouched := a.Occupy(t, a.id)
		_, placeErr := a.Place(a.ctx, a.id)
		left, inspectErr := a.Inspect(a.ctx, a.id)
		for _, err := range []error{
			placeErr, inspectErr, a.SeedWorkspace(a.ctx, a.id, nil), a.WriteFile(a.ctx, a.id, "SOUL.md", nil), a.Trash(a.ctx, a.id), a.Restore(a.ctx, a.id),
		} {
			require.ErrorIs(t, err, compute.ErrNotManaged)
			assert.Contains(t, compute.Foreign(err), a.id[len("agt_"):])
		}
		assert.Empty(t, left.Remains)
		require.NoError(t, a.Stop(a.ctx, a.id))
		require.NoError(t, a.Purge(a.ctx, a.id))
		assertUntouched()
	},
}
