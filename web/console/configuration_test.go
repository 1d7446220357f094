package console_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
)

func TestTheStarterEnablesTheControlUIAndHoldsNoCredential(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	assert.JSONEq(t,
		`{"gateway": {"controlUi": {"enabled": true, "allowedOrigins": ["http://127.0.0.1:18789", "http://localhost:18789"]}}}`,
		s.emptyForm(s.Admin).Value(configJSON))
}

func TestResetTemplateKeepsTheModelAndCanBeUndone(t *testing.T) {
	t.Parallel()
	f := newSite(t).filledForm().sync()
	starter := f.Value(configJSON)

	assert.Equal(t, starter, f.Fill(configJSON, "{ half typed").Press("Reset template").Value(configJSON))
	assert.Equal(t, "{ half typed", f.Press("Undo reset").Value(configJSON))
}

func TestWhatIsTypedReachesTheRuntimeExactly(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.compatibleForm(s.Admin)
	f.Fill(configJSON, "\ufeff{\n  // Ours\n  skills: {entries: {notes: {config: {n: 9007199254740993, s: '1190000000000000123',},},},},\n}")
	f.Fill("Base URL", s.Provider.URL).Fill("Model", apptest.Model)
	assert.Contains(t, f.sync().Text("#configuration-section"), "will not be saved")
	assert.Contains(t, f.Value(configJSON), "// Ours")
	f.Fill(apiKey, apptest.Key)
	created := f.create()
	require.Nil(t, s.Deploy(created.ID).Error)

	launch := s.Runtime.Launches()[0]
	for _, values := range []string{string(s.configurationOf(created).Values), string(launch.Values)} {
		assert.Contains(t, values, `{"n":9007199254740993,"s":"1190000000000000123"}`)
		assert.Contains(t, values, `"custom/`+apptest.Model+`"`)
	}
	assert.Equal(t, apptest.Model, launch.Model.Model)
	assert.Equal(t, apptest.Key, launch.ModelKey)
	assert.Equal(t, apptest.Model, s.Provider.Requests()[0].Model)
}

func TestACredentialInTheJSONIsRefusedUntilMovedIntoASecret(t *testing.T) {
	t.Parallel()
	const token = "ghp-pasted-5521"
	for name, variable := range map[string]string{"usual name": "GITHUB_TOKEN", "very long name": strings.Repeat("X", 300) + "_TOKEN"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			f := s.filledForm()
			f.Fill(configJSON, withGPT("env: {vars: {"+variable+": '"+token+"'}}"))
			assert.NotContains(t, f.refused(), token)
			assert.Contains(t, f.Error(configJSON), "holds a credential")
			assert.Zero(t, s.holdings())

			f.Press("Move into a Secret")
			assert.NotContains(t, f.HTML, token)
			assert.Empty(t, f.Error(configJSON))
			moved := s.idIn("secrets")
			assert.Equal(t, token, s.secretValue(moved))

			f.Fill(apiKey, apptest.Key)
			f.create()
			assert.Equal(t, []string{moved}, s.column(`SELECT secret_id FROM configuration_secrets`))
		})
	}
}

func TestAMoveThatCannotBeSavedLeavesNoSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	f.Fill(configJSON, withGPT("env: {vars: {GITHUB_TOKEN: 'ghp-pasted-5521'}}"))
	text := f.sync().Value(configJSON)
	s.FailWrites("UPDATE ON drafts")

	assert.Equal(t, text, f.Press("Move into a Secret").Value(configJSON))
	assert.Contains(t, f.Text("#form-actions"), "Something went wrong")
	assert.Zero(t, s.holdings())
}

func TestEachReferenceIsBoundAndGrantedAndNothingElse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	token := s.Secret("GitHub", "ghp-stored-9917")
	s.Secret("Unrelated", wrongKey)
	f := s.filledForm()
	f.Fill(configJSON, withGPT("env: {vars: {GITHUB_TOKEN: '${GH}'}}"))
	f.refused()
	assert.Equal(t, []string{"Choose a Secret for GH"}, f.Texts("#problems li"))
	assert.True(t, f.Has("#advanced[open]"))

	f.Pick("#binding-GH-"+token.ID).Fill(apiKey, apptest.Key)
	created := f.create()
	assert.Equal(t, map[string]string{"GH": token.ID}, s.configurationOf(created).SecretBindings.SecretIDs())
	granted, err := s.Access.Scopes(t.Context(), created.ServicePrincipalID)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{token.ID, created.HarnessAuth.SecretID()}, granted)
}
