package draft_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/draft"
	"berth/internal/repository"
)

func TestChangingRepositoryAccessLeavesTheOldDraftAlone(t *testing.T) {
	d := after(t, draft.New(), draft.ChooseRepository{"api", true}, draft.ChooseRepository{"web", true})

	after(t, d, draft.OverrideProfile{"api", repository.Full})
	after(t, d, draft.ChooseRepository{"api", false})

	assert.Equal(t, []repository.Choice{{Ref: "api"}, {Ref: "web"}}, d.RepositoryAccess.Repositories)
}

func TestARepositoryIsTheSameInAnyCase(t *testing.T) {
	d := after(t, draft.New(), draft.ChooseRepository{"API", true}, draft.ChooseRepository{"api", true})

	assert.Len(t, d.RepositoryAccess.Repositories, 1)
	assert.Equal(t, draft.Ticked, d.Value(draft.RepositoryField("api")))
	assert.Empty(t, after(t, d, draft.ChooseRepository{"Api", false}).RepositoryAccess.Repositories)
}

func TestWhatNoPageOffersIsNotTakenIntoRepositoryAccess(t *testing.T) {
	for _, field := range []draft.Field{"repository-", "repository-!", draft.RepositoryField("a\nb"), draft.ProfileField(strings.Repeat("x", 201))} {
		assert.False(t, field.Kept(), field)
	}
	for _, action := range []draft.Action{draft.SetDefaultProfile{"root"}, draft.OverrideProfile{"api", "root"}} {
		d, err := draft.Apply(draft.New(), action)
		assert.Equal(t, draft.New(), d)
		assert.Len(t, fieldsOf(err), 1)
	}
}
