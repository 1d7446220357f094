package slack

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
)

func numberedKey(i int) key { return keyOf(strconv.Itoa(i), configuration.SlackPeople) }

func onePage(context.Context) ([]entry, bool, error) {
	return []entry{newEntry("U0001", "Ana")}, false, nil
}

func noAnswer(ctx context.Context) ([]entry, bool, error) {
	<-ctx.Done()
	return nil, false, ctx.Err()
}

func TestAListIsDroppedAfterAFewMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cache
		c.open(numberedKey(0), onePage)

		time.Sleep(keepFor - time.Second)
		assert.Len(t, c.peek(numberedKey(0)), 1)
		time.Sleep(2 * time.Second)
		assert.Empty(t, c.peek(numberedKey(0)))
	})
}

func TestTheLeastRecentlyUsedListMakesRoomAndClosingEndsTheRest(t *testing.T) {
	var c cache
	first, second := c.open(numberedKey(0), noAnswer), c.open(numberedKey(1), noAnswer)
	c.open(numberedKey(0), noAnswer)
	for i := 2; i <= maxListings; i++ {
		c.open(numberedKey(i), noAnswer)
	}

	<-second.done
	assert.Same(t, first, c.open(numberedKey(0), noAnswer))

	c.close()
	assert.Empty(t, c.listings)
	assert.ErrorIs(t, c.open(numberedKey(0), onePage).progress.Load().err, errInterrupted)
}

func TestAListWithNoEndIsGivenUpOnce(t *testing.T) {
	var c cache
	defer c.close()
	endless := func(context.Context) ([]entry, bool, error) { return nil, true, nil }
	list := c.open(numberedKey(0), endless)
	<-list.done

	c.reported(list)

	require.ErrorIs(t, list.progress.Load().err, errTooLarge)
	assert.Same(t, list, c.open(numberedKey(0), endless))
}
