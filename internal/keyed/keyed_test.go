package keyed_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/keyed"
)

func TestAKeyHasOneHolderAndWaitersCanGiveUp(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var locks keyed.Mutex
		unlock, err := locks.Lock(t.Context(), "a")
		require.NoError(t, err)
		_, err = locks.Lock(t.Context(), "b")
		require.NoError(t, err)

		waiting, giveUp := context.WithCancel(t.Context())
		results := make(chan error, 2)
		for range cap(results) {
			go func() {
				_, err := locks.Lock(waiting, "a")
				results <- err
			}()
		}
		synctest.Wait()
		assert.Empty(t, results)

		unlock()
		require.NoError(t, <-results)
		giveUp()
		assert.ErrorIs(t, <-results, context.Canceled)
	})
}
