package fault_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/fault"
	"berth/internal/fault/faulttest"
)

var errDefect = errors.New("open /srv/berth.db: disk error")

func TestOnlyAFaultsOwnMessageIsShown(t *testing.T) {
	t.Parallel()
	wrapped := fmt.Errorf("load: %w", fault.New(fault.NotFound, "It is gone").Because(errDefect))

	assert.Equal(t, "It is gone", faulttest.Require(t, wrapped, fault.NotFound))
	assert.NotContains(t, faulttest.Require(t, errDefect, fault.Internal), "berth.db")
	assert.ErrorIs(t, fault.From(errDefect), errDefect)
}

func TestJoinListsEveryProblemUnlessADefectCutTheListShort(t *testing.T) {
	t.Parallel()
	taken, empty := fault.At(fault.ResourceConflict, "/name", "Taken"), fault.Invalid("/value", "Empty")

	assert.Equal(t, "Taken", faulttest.Require(t, fault.Join(nil, taken, empty), fault.ResourceConflict, "/name", "/value"))
	assert.Equal(t, errDefect, fault.Join(taken, errDefect))
	assert.NoError(t, fault.Join(nil, nil))
}

func TestMovingProblemsLeavesTheOriginalAlone(t *testing.T) {
	t.Parallel()
	original := fault.Invalid(fault.Pointer("a/b", "~"), "Empty")

	faulttest.Require(t, fault.Under("/values", original), fault.InvalidRequest, "/values/a~1b/~0")
	faulttest.Require(t, original, fault.InvalidRequest, "/a~1b/~0")
	assert.Equal(t, errDefect, fault.Under("/values", errDefect))
	assert.NoError(t, fault.Under("/values", nil))
}
