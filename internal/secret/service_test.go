package secret_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/naming"
	"berth/internal/secret"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func start(t *testing.T) *apptest.Berth {
	t.Helper()
	return apptest.New(t, apptest.Options{WithoutSchema: true})
}

func TestNeitherARenameNorARefusedMaskTouchesTheValue(t *testing.T) {
	t.Parallel()
	b := start(t)
	id := b.Secret("Certificate", pem).ID

	_, err := b.Secrets.Update(t.Context(), b.Admin, b.Namespace, id, secret.Patch{Name: new("Renamed")})
	require.NoError(t, err)
	_, err = b.Secrets.Update(t.Context(), b.Admin, b.Namespace, id, secret.Patch{Name: new("Renamed again"), Value: new("••••")})
	faulttest.Require(t, err, fault.InvalidRequest, "/value")

	value, generation, err := b.Secrets.Open(t.Context(), b.Admin, b.Namespace, id)
	require.NoError(t, err)
	assert.Equal(t, pem, value)
	assert.Equal(t, 1, generation)
	assert.Equal(t, 1, b.Count(`secrets WHERE name = 'Renamed'`))
}

func TestReadingASecretDoesNotAllowOpeningIt(t *testing.T) {
	t.Parallel()
	b := start(t)
	id := b.Secret("Key", apptest.Key).ID
	member := b.Actor("Member", access.Member, access.Namespace(b.Namespace))

	_, err := b.Secrets.Get(t.Context(), member, b.Namespace, id)
	require.NoError(t, err)
	_, _, err = b.Secrets.Open(t.Context(), member, b.Namespace, id)
	faulttest.Require(t, err, fault.Forbidden)
}

func TestASealedValueCopiedToAnotherSecretDoesNotOpen(t *testing.T) {
	t.Parallel()
	b := start(t)
	source, target := b.Secret("Theirs", apptest.Key), b.Secret("Mine", "my-own-value")
	b.Exec(`UPDATE secrets SET sealed_value = (SELECT sealed_value FROM secrets WHERE id = ?) WHERE id = ?`, source.ID, target.ID)

	value, _, err := b.Secrets.Open(t.Context(), b.Admin, b.Namespace, target.ID)

	require.Error(t, err)
	assert.Empty(t, value)
}

func TestNamesAreUniqueAndFoundWhateverTheirCase(t *testing.T) {
	t.Parallel()
	b := start(t)
	wanted, other := b.Secret("Café key", apptest.Key), b.Secret("Other", apptest.Key)

	_, err := b.Secrets.Create(t.Context(), b.Admin, b.Namespace, secret.Input{Name: "CAFE\u0301 KEY", Value: apptest.Key})
	faulttest.Require(t, err, fault.ResourceConflict, "/name")
	_, err = b.Secrets.Update(t.Context(), b.Admin, b.Namespace, other.ID, secret.Patch{Name: new("café KEY")})
	faulttest.Require(t, err, fault.ResourceConflict, "/name")
	for _, search := range []string{"FÉ", wanted.ID} {
		page, err := b.Secrets.List(t.Context(), b.Admin, b.Namespace, search, db.Range{})
		require.NoError(t, err)
		assert.Equal(t, []secret.Secret{wanted}, page.Items)
	}
}

func TestAFreeNameIsNumberedAndFits(t *testing.T) {
	t.Parallel()
	b := start(t)
	for _, ending := range []string{"🦀 key", "🦀 key 2"} {
		name, err := b.Secrets.FreeName(t.Context(), b.Namespace, strings.Repeat("🦀", naming.MaxLength), "key")
		require.NoError(t, err)
		assert.True(t, strings.HasSuffix(b.Secret(name, apptest.Key).Name, ending), name)
	}
}
