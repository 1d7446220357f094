package console_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/slack/slacktest"
)

const (
	configureSlack = "Configure Slack"
	applySlack     = "Apply channel settings"
	slackChannels  = "#slack-channels"
	slackPeople    = "Who may use it"
	appToken       = "xapp-stand-in-5d20c7aa"
	unboundToken   = "channels.slack.botToken refers to SLACK_BOT_TOKEN, which has no Secret"
)

// slackApp is a workspace, and the Secrets that hold the tokens of an app in it.
type slackApp struct {
	*slacktest.Server
	bot, app string
}

func (s site) slackApp() slackApp {
	workspace, bot := s.SlackWorkspace()
	return slackApp{workspace, bot, s.Secret("Slack app token", appToken).ID}
}

// drawerWith opens the drawer, enables Slack and picks both tokens. None of that is posted yet.
func (f form) drawerWith(a slackApp) form {
	f.site.t.Helper()
	f.Press(configureSlack).Tick("Enable Slack", true).Pick("#slack-bot-token-" + a.bot).Pick("#slack-app-token-" + a.app)
	return f
}

func (f form) slackSettings() configuration.Slack {
	f.site.t.Helper()
	doc, err := configuration.ParseDocument(f.Value(configJSON))
	require.NoError(f.site.t, err)
	settings, err := doc.Slack()
	require.NoError(f.site.t, err)
	return settings
}

func TestTheDrawerStagesSlackAndTheAgentIsGrantedExactlyItsSecrets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a, key := s.slackApp(), s.Secret("Team key", apptest.Key).ID
	s.Secret("Payroll key", wrongKey)
	before := s.holdings()
	f := s.filledForm().useSecret(key).drawerWith(a)
	f.Fill(slackChannels, "c0123abcd\nhttps://acme.slack.com/archives/C0456EFGH").Fill(slackPeople, "<@U024BE7LH>")
	f.Tick("Require a mention", false).Choose("Direct messages", "Only the chosen people").Press(applySlack)

	assert.Equal(t, configuration.Slack{
		Enabled: true, Channels: []string{"C0123ABCD", "C0456EFGH"}, People: []string{"U024BE7LH"}, DirectMessages: configuration.DMAllowlist,
	}, f.slackSettings())
	assert.Equal(t, "Slack, in 2 channels", f.Text("#channels-summary"))
	assert.Contains(t, f.Text("#summary"), "Slack, in 2 channels")
	assert.Equal(t, before, s.holdings())
	assert.Zero(t, a.Calls(), "pasted IDs need no search")

	created := f.create()
	assert.Equal(t, map[string]string{"SLACK_BOT_TOKEN": a.bot, "SLACK_APP_TOKEN": a.app}, s.configurationOf(created).SecretBindings.SecretIDs())
	assert.ElementsMatch(t, []string{key, a.bot, a.app}, s.grantsOf(created))
	assert.Equal(t, []string{"C0123ABCD, C0456EFGH", "U024BE7LH", "Every message", "Only the chosen people"}, f.Follow("Channels").Texts("#slack dd"))
}

func TestTheDrawerListsEveryProblemAndKeepsItsEntries(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.slackApp()
	f := s.filledForm().sync()
	beneath, before := f.secondTab(), f.Value(configJSON)

	f.Press(configureSlack).Tick("Enable Slack", true).Fill(slackChannels, "#general").Fill(slackPeople, "ada").Press(applySlack)
	assert.Equal(t, []string{"#slack-bot-token", "#slack-app-token", "#slack-channels", "#slack-people"}, attributes(f.Find("#slack-problems li a"), "href"))
	assert.Equal(t, "slack-problems", f.focus())
	assert.Contains(t, f.Error(slackChannels), "“#general” is not a channel ID")
	assert.Equal(t, "ada", f.Reload().Value(slackPeople))
	f.Fill(slackChannels, "C0123ABCD").Sync("#slack-form")
	assert.Empty(t, f.Error(slackChannels))
	assert.Contains(t, f.Error(slackPeople), "not a member ID", "mending one problem leaves the others marked")

	f.Pick("#slack-bot-token-"+a.bot).Pick("#slack-app-token-"+a.app).Fill(slackChannels, "").Fill(slackPeople, "")
	f.Choose("Direct messages", "Only the chosen people").Press(applySlack)
	assert.Contains(t, f.Error("Direct messages"), "Choose at least one person")
	assert.Equal(t, before, beneath.Reload().Value(configJSON))

	f.Press("#slack-cancel")
	assert.Equal(t, before, f.Value(configJSON))
	assert.Empty(t, attributes(f.Press(configureSlack).Find("#slack-fields [type=radio][checked]"), "value"))
}

func TestSlackSwitchedOffKeepsItsListsAndLosesItsSecrets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().drawerWith(s.slackApp())
	f.Fill(slackChannels, "C0123ABCD").Press(applySlack).Fill(apiKey, apptest.Key)

	f = s.edit(s.Admin, f.create())
	f.Press(configureSlack).Tick("Enable Slack", false).Press(applySlack)
	assert.Equal(t, []string{"C0123ABCD"}, f.slackSettings().Channels)
	saved := f.create()
	assert.Empty(t, s.configurationOf(saved).SecretBindings)
	assert.Equal(t, []string{saved.HarnessAuth.SecretID()}, s.grantsOf(saved))
	assert.Contains(t, f.Follow("Channels").Text("main"), "Slack is off")
}

func TestADrawerLeftOpenElsewhereDoesNotUndoWhatWasApplied(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().drawerWith(s.slackApp())
	f.Fill(slackChannels, "C0123ABCD").Sync("#slack-form")
	stale, back := f.secondTab(), f.secondTab()
	applied := f.Press(applySlack).Value(configJSON)

	assert.Equal(t, "C0123ABCD", back.Reload().Value(slackChannels))
	assert.Equal(t, applied, stale.Press(applySlack).Value(configJSON))
}

func TestTheDrawerDeclinesWhatItCannotShowAndLeavesItIntact(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	typed := withGPT("channels: {slack: {accounts: {ops: {}}}} // Ours")
	f := s.filledForm()
	f.Press(configureSlack)
	stale := f.secondTab()

	f.Press("#slack-cancel").Fill(configJSON, typed).Press(configureSlack)
	assert.Contains(t, f.Text("#channels-notes"), "channels.slack.accounts sets up separate accounts")
	assert.Equal(t, "channels", f.focus())

	assert.Contains(t, stale.Press(applySlack).Text("#slack-declined"), "channels.slack.accounts")
	assert.True(t, stale.Has("#slack-apply[disabled]"))
	assert.Equal(t, typed, stale.Press("#slack-cancel").Value(configJSON))

	f.Fill(configJSON, "{ half").Press(configureSlack)
	assert.Equal(t, "configuration", f.focus())
	assert.Equal(t, "{ half", f.Value(configJSON))
}

func TestASearchOfSlackShowsNamesAndStoresIDs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.slackApp()
	a.SetPeople(12)
	a.SetPageSize(5)
	a.AddPeople(slacktest.Person{ID: "U024BE7LH", Name: "<b>Zoë"})
	a.AddChannels(slacktest.Channel{ID: "C0123ABCD", Name: "releases"})
	f := s.filledForm()
	f.Press(configureSlack).Fill("#find-users", "zoe")
	assert.Equal(t, "Choose the bot token to search.", f.found("users"))

	f.Tick("Enable Slack", true).Pick("#slack-bot-token-" + a.bot).Pick("#slack-app-token-" + a.app)
	assert.Contains(t, f.found("users"), "<b>Zoë")
	assert.Equal(t, "U024BE7LH", f.Press("#found-U024BE7LH").Value(slackPeople))

	f.Fill("#find-users", "person")
	assert.Contains(t, f.found("users"), "There are more")
	second := "#found-" + slacktest.Numbered(2).ID
	assert.Equal(t, "Chosen: <b>Zoë, Person 00002", f.Press(second).Text("#slack-people-names"))
	f.Press(second).Fill("#find-channels", "nowhere")
	assert.Equal(t, "Nothing matches.", f.found("channels"))
	f.Fill("#find-channels", "#rel")
	assert.Contains(t, f.found("channels"), "releases")
	assert.NotContains(t, f.Press("#found-C0123ABCD").HTML, a.BotToken)

	f.Press(applySlack)
	assert.Equal(t, []string{"U024BE7LH"}, f.slackSettings().People)
	assert.Equal(t, []string{"C0123ABCD"}, f.slackSettings().Channels)
	assert.NotContains(t, f.Value(configJSON), "Zo")
}

// found posts the drawer, again while Slack's list is loading, and returns what the search says.
func (f form) found(kind string) string {
	f.site.t.Helper()
	for f.Sync("#slack-form").Has("[data-polls]") {
		require.NoError(f.site.t, f.site.t.Context().Err())
	}
	return f.Text("#find-" + kind + "-results")
}

func TestAFailedSearchOfSlackSaysWhyAndPastingStillWorks(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.slackApp()
	f := s.filledForm().drawerWith(a)
	a.RejectToken()
	f.Fill("#find-users", "ada")
	assert.Contains(t, f.found("users"), "Slack rejected the bot token")

	a.RateLimit(0, 600)
	f.Fill("#find-users", "").Fill("#find-channels", "ops")
	assert.Contains(t, f.found("channels"), "Slack is limiting")

	f.Fill(slackPeople, "U024BE7LH").Press(applySlack)
	assert.Equal(t, []string{"U024BE7LH"}, f.slackSettings().People)
}

func TestATokenMadeInTheDrawerIsChosenAndKeepsTheEditsBeneath(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	f.Press(configureSlack).Fill(slackChannels, "C0123ABCD")
	f.Fill("#new-slack-app-token-name", "Ours").Fill("#new-slack-app-token-value", appToken).Press("#slack-app-token-dialog-create")

	assert.Equal(t, "Ours "+s.idIn("secrets"), f.chosen("#slack-app-token-options"))
	assert.Empty(t, f.chosen("#slack-bot-token-options"))
	assert.Equal(t, "C0123ABCD", f.Value(slackChannels))
	assert.NotContains(t, f.HTML, appToken)
}

func TestTheDrawerStagesNoTokenThatItsAuthorMayNotUse(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	for _, picker := range []string{"slack-bot-token", "slack-app-token"} {
		f := m.form().drawerWith(slackApp{bot: m.shared, app: m.shared})
		assert.Equal(t, []string{m.denied}, f.disabledIn(picker))
		assert.Contains(t, f.Text("#"+picker), "Not shared with you")
		assert.True(t, f.Has("#"+picker+"-dialog-open[disabled]"))

		f.Sync("#slack-form").Find(fmt.Sprintf("#%s-%s", picker, m.denied)).RemoveAttr("disabled")
		f.Pick("#" + picker + "-" + m.denied).Press(applySlack)
		assert.Contains(t, f.Text("#"+picker+"-notes"), "permission “operate”")
		assert.Equal(t, "Team key "+m.shared, f.chosen("#"+picker+"-options"))
		assert.Equal(t, "Slack is off", f.Press("#slack-cancel").Text("#channels-summary"))
	}
}

func TestATokenThatIsNoLongerSharedSearchesNothingAndTheLastAnswerStands(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	a, reads := m.slackApp(), m.watchReads()
	m.share(a.bot)
	m.share(a.app)
	f := m.form().drawerWith(a)
	f.Sync("#slack-form").Fill("#find-users", "ada")

	m.unshare(a.bot)
	assert.Contains(t, f.found("users"), "permission “operate”")
	assert.Contains(t, f.Text("#slack-bot-token-notes"), "no longer shared with you")
	assert.Zero(t, a.Calls())

	reads.fail(deniedRead)
	f.Sync("#slack-form")
	assert.ElementsMatch(t, []string{m.denied, a.bot}, f.disabledIn("slack-app-token"))
}

// notesWith lists the fields whose notes hold text.
func (f form) notesWith(text string) []string {
	return attributes(f.Find(fmt.Sprintf("[id$=-notes]:contains(%q)", text)), "id")
}

func TestAChannelTokenWithoutASecretIsRefusedOnlyAtTheJSON(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, deploys := range []bool{false, true} {
		f := s.filledForm()
		f.Tick(deployNow, deploys).Fill(configJSON, withGPT("channels: {slack: {botToken: '${SLACK_BOT_TOKEN}'}}"))
		f.refused()

		assert.Equal(t, []string{"#configuration"}, attributes(f.Find("#problems li a"), "href"))
		assert.Equal(t, []string{"configuration-notes"}, f.notesWith(unboundToken))
		assert.Equal(t, 1, f.Find("#form-body .field-error:contains('SLACK_BOT_TOKEN')").Length())
	}
	assert.Zero(t, s.holdings())
}

func TestAChannelTokenThatProvisioningFindsUnboundIsRefusedOnlyAtTheJSON(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().drawerWith(s.slackApp())
	f.Press(applySlack).Fill(apiKey, apptest.Key).Tick(deployNow, true)
	s.Trigger("AFTER INSERT ON provisionings",
		`UPDATE provisionings SET request = json_remove(request, '$.configuration.secretBindings.SLACK_BOT_TOKEN')`)
	f.Press("#create")
	s.AwaitJob(s.idIn("provisionings"))

	assert.Equal(t, []string{"#configuration"}, attributes(f.Reload().Find("#provisioning-problems li a"), "href"))
	assert.Equal(t, []string{"configuration-notes"}, f.notesWith(unboundToken))
	assert.True(t, f.Has("#advanced[open]"))
	s.AssertNoAgent()
}
