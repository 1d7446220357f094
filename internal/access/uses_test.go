package access_test

import (
	"encoding/base64"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
)

func TestWhatIsInUseRefusesDeletionAndNamesItsUsers(t *testing.T) {
	t.Parallel()
	b := start(t)
	ctx, a, bound := t.Context(), b.Agent("Triage"), b.Secret("Notes", "notes-token-1")
	spare := b.Configuration(apptest.Values(), map[string]string{"NOTES_TOKEN": bound.ID})

	assert.Contains(t, faulttest.Require(t, b.Secrets.Delete(ctx, b.Admin, b.Namespace, a.HarnessAuth.SecretID()), fault.ResourceConflict), "Agent “Triage”")
	assert.Contains(t, faulttest.Require(t, b.Secrets.Delete(ctx, b.Admin, b.Namespace, bound.ID), fault.ResourceConflict), spare.ID)
	assert.Contains(t, faulttest.Require(t, b.Configurations.Delete(ctx, b.Admin, b.Namespace, a.ConfigurationID), fault.ResourceConflict), "Agent “Triage”")
	assert.Equal(t,
		"This Namespace still holds Agent “Triage”, Configuration “"+spare.ID+"”, Secret “Key of Triage”, Secret “Notes”. Delete what it holds first",
		faulttest.Require(t, b.Namespaces.Delete(ctx, b.Admin, b.Namespace), fault.NamespaceNotEmpty))

	b.DeleteAgent(a.ID)
	require.NoError(t, b.Configurations.Delete(ctx, b.Admin, b.Namespace, spare.ID))
	require.NoError(t, b.Secrets.Delete(ctx, b.Admin, b.Namespace, bound.ID))
	require.NoError(t, b.Secrets.Delete(ctx, b.Admin, b.Namespace, a.HarnessAuth.SecretID()))
	assert.NoError(t, b.Namespaces.Delete(ctx, b.Admin, b.Namespace))
}

func TestAUserThatTheActorMayNotReadIsNotNamed(t *testing.T) {
	t.Parallel()
	b := start(t)
	a := b.Agent("Merger talks")
	owner := b.Actor("Owner", access.Owner, access.Configuration(b.Namespace, a.ConfigurationID))

	message := faulttest.Require(t, b.Configurations.Delete(t.Context(), owner, b.Namespace, a.ConfigurationID), fault.ResourceConflict)

	assert.Contains(t, message, "one Agent that you cannot see")
	assert.NotContains(t, message, a.Name)
}

func TestALongListOfUsersIsCutShort(t *testing.T) {
	t.Parallel()
	b := start(t)
	for i := range 8 {
		b.Secret("Key "+strconv.Itoa(i), apptest.Key)
	}

	message := faulttest.Require(t, b.Namespaces.Delete(t.Context(), b.Admin, b.Namespace), fault.NamespaceNotEmpty)

	assert.Contains(t, message, "Secret “Key 4”, and more")
}

func TestUsesArePagedWithoutGivingAHiddenOneAway(t *testing.T) {
	t.Parallel()
	b := start(t)
	key := b.Secret("Notes", "notes-token-1")
	var ids []string
	for range 3 {
		ids = append(ids, b.Configuration(apptest.Values(), map[string]string{"NOTES_TOKEN": key.ID}).ID)
	}
	slices.Sort(ids)
	page := func(actor access.Actor, cursor string) db.Page[access.Use] {
		uses, err := b.Secrets.Uses(t.Context(), actor, b.Namespace, key.ID, db.Range{Limit: 2, Cursor: cursor})
		require.NoError(t, err)
		return uses
	}

	first := page(b.Admin, "")
	rest := page(b.Admin, first.Next)
	hidden := page(b.Actor("Owner", access.Owner, access.Secret(b.Namespace, key.ID)), "")

	var listed []string
	for _, use := range slices.Concat(first.Items, rest.Items) {
		listed = append(listed, use.ID)
	}
	assert.Equal(t, ids, listed)
	assert.Empty(t, rest.Next)
	assert.Equal(t, []access.Use{{Kind: access.KindConfiguration}, {Kind: access.KindConfiguration}}, hidden.Items)
	cursor, err := base64.RawURLEncoding.DecodeString(hidden.Next)
	require.NoError(t, err)
	assert.Regexp(t, `^\d+$`, string(cursor))
}
