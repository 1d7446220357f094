package access_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/deletion"
)

func TestAJobDoesNoWorkForSomeoneWhoWasDisabledAfterAsking(t *testing.T) {
	t.Parallel()
	b := start(t)
	a := b.Agent("Triage")
	require.NoError(t, b.Agents.Grant(t.Context(), b.Admin, a))
	b.Trigger(`AFTER INSERT ON deletions`, `UPDATE principals SET disabled = 1 WHERE id = new.requested_by`)

	_, err := b.Deletions.Request(t.Context(), b.Actor("Leaver", access.Owner, access.Agent(b.Namespace, a.ID)), b.Namespace, a.ID)
	require.NoError(t, err)

	record := b.AwaitDeletion(a.ID)
	assert.Contains(t, record.Failure, "has been disabled")
	assert.Equal(t, deletion.StepRevoke, record.Step)
	assert.Equal(t, 1, b.Count(`access_bindings WHERE subject_id = ?`, a.ServicePrincipalID))
}
