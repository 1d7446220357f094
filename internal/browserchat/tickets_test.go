package browserchat

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestATicketThatIsNotUsedSoonExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var issued tickets
		prompt, late := issued.issue("agent", "first"), issued.issue("agent", "second")

		time.Sleep(29 * time.Second)
		pass, _ := issued.take("agent", prompt)
		assert.Equal(t, "first", pass)

		time.Sleep(2 * time.Second)
		_, found := issued.take("agent", late)
		assert.False(t, found)
	})
}
