package creation

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASearchFindsEveryPartOfATextAndNothingElse(t *testing.T) {
	const words = "Plans 会议 & CAFÉ visits"
	text, letters := newSearchText(words), []rune(words)

	for from := range letters {
		for to := from; to <= len(letters); to++ {
			part := newSearchText(strings.ToUpper(string(letters[from:to])))
			assert.True(t, text.contains(&part), part.lower)
		}
	}
	for _, absent := range []string{"z", "pa", "plant", "visits plans"} {
		part := newSearchText(absent)
		assert.False(t, text.contains(&part), absent)
	}
}
