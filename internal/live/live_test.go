package live_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/live"
)

func TestChangesMergeIntoOneSignalForEachCurrentWatcherOfTheTopic(t *testing.T) {
	t.Parallel()
	var hub live.Hub
	watching, _ := hub.Watch("a")
	elsewhere, _ := hub.Watch("b")
	departed, stop := hub.Watch("a")
	stop()

	hub.Notify("a")
	hub.Notify("a")

	assert.Len(t, watching, 1)
	assert.Empty(t, elsewhere)
	assert.Empty(t, departed)
}
