package console_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
)

func TestThePickerSearchesNamesAndIDsAndKeepsTheChoice(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	chosen, wanted := s.Secret("Alpha", apptest.Key), s.Secret("Zulu", wrongKey)
	for i := range 20 {
		s.Secret(fmt.Sprint("Filler ", i), wrongKey)
	}
	f := s.filledForm().useSecret(chosen.ID)
	assert.Contains(t, f.Text("#secret"), "There are more")
	assert.NotContains(t, f.Text("#secret"), "Zulu")

	for _, search := range []string{"zul", wanted.ID} {
		f.Fill("#search-secret", search).Press("Search")
		assert.Equal(t, []string{"Alpha " + chosen.ID, "Zulu " + wanted.ID}, f.Texts("#secret-options label"))
		assert.NotContains(t, f.HTML, apptest.Key)
		assert.NotContains(t, f.HTML, wrongKey)
	}
	f.Fill(apiKey, "sk-left-in-the-hidden-input")
	assert.Equal(t, chosen.ID, f.create().HarnessAuth.SecretID())
	assert.Equal(t, 22, s.Count("secrets"))
}

func TestASecretMadeInThePickerIsChosenAndKeepsTheEditsBeneath(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Secret("Taken", wrongKey)
	f := s.filledForm()
	f.Pick("Use a Secret")
	f.sync().Fill("SOUL.md", "Calm").Fill("Secret name", "taken").Fill("Value", apptest.Key).Press("Create Secret")
	assert.True(t, f.Has("#secret-dialog[open]"))
	assert.Contains(t, f.Error("Secret name"), "already named")
	assert.Equal(t, "taken", f.Value("Secret name"))
	assert.NotContains(t, f.HTML, apptest.Key)

	f.Fill("Secret name", "Team key").Fill("Value", apptest.Key).Press("Create Secret")
	assert.False(t, f.Has("dialog[open]"))
	assert.Empty(t, f.Value("Secret name"))
	assert.Contains(t, f.Text("#secret-options label:has([checked])"), "Team key")
	assert.Equal(t, "Calm", f.Value("SOUL.md"))
	assert.Equal(t, apptest.Key, s.secretValue(f.create().HarnessAuth.SecretID()))
}

func TestWhetherAChosenSecretMayStillBeUsedIsLeftToTheWrites(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	f := m.form().sync()
	m.unshare(m.shared)
	f.refused()

	assert.Contains(t, f.Text("#secret-notes"), "permission “operate”")
	assert.Equal(t, holdings{Secrets: 2, Configurations: 1}, m.holdings(), "preflight let it pass")

	m.share(m.shared)
	assert.Equal(t, m.shared, f.create().HarnessAuth.SecretID())
}

func TestASecretDeletedAfterItWasChosenIsRefusedAtThePicker(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	gone, other := s.Secret("Old", wrongKey), s.Secret("New", apptest.Key)
	f := s.filledForm().useSecret(gone.ID).sync()
	require.NoError(t, s.Secrets.Delete(t.Context(), s.Admin, s.Namespace, gone.ID))

	f.refused()
	assert.Contains(t, f.Text("#secret-notes"), "no such Secret")
	f.Pick("#secret-" + other.ID)
	f.create()
	assert.Equal(t, oneAgent, s.holdings())
}
