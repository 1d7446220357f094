package account

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnAddressThatTriesManyEmailsIsBlockedAndLaterForgotten(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var failures throttle
		allows := func(email, address string) bool {
			_, allowed := failures.attempt(email, address)
			return allowed
		}
		for i := range 2 * attemptsPerAddress {
			assert.Equal(t, i < attemptsPerAddress, allows(strconv.Itoa(i), "office"))
		}
		assert.Len(t, failures.allowances, attemptsPerAddress+1, "refused attempts take no memory")
		assert.True(t, allows("ada", "home"))

		time.Sleep(2 * recovery) // On the test's own clock, so no time passes.

		assert.True(t, allows("ada", "office"))
		assert.Len(t, failures.allowances, 2)
	})
}
