package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/draft"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
	"berth/templates/create"
)

const (
	pluginsJSON = "Plugin selections JSON"
	pluginNames = ".plugin-list .plugin-row > :first-child"
)

// dialog is the plugins dialog, as the page that it is without JavaScript.
type dialog struct {
	form
	// token goes with each post, as the script sends a typed one.
	token string
}

func (f form) openPlugins() dialog {
	f.site.t.Helper()
	f.Press("Configure plugins")
	return dialog{form: f}.settle()
}

func (d dialog) post(button string) dialog {
	d.site.t.Helper()
	if d.token != "" {
		d.Find("#plugins-form").AppendHtml(`<input name="api-key" value="` + d.token + `">`)
	}
	d.Press(button)
	require.Equal(d.site.t, http.StatusOK, d.Status)
	return d
}

// settle asks again for as long as something is loading.
func (d dialog) settle() dialog {
	d.site.t.Helper()
	for d.Has("[data-polls]") {
		d.post("#plugins-enter")
	}
	return d
}

func (d dialog) press(button string) dialog { return d.post(button).settle() }

func (d dialog) show(id string) dialog { return d.press("#entry-" + url.QueryEscape(id)) }

func (d dialog) add(id string) dialog { return d.show(id).press("Add plugin") }

func (d dialog) set(label, value string) dialog {
	d.Fill(label, value)
	return d.press("#plugins-enter")
}

func (d dialog) done() form { return d.post("Done").form }

// hostedForm has a Secret with a token that opens Codex's catalogue.
func (s site) hostedForm(plugins ...plugin.Entry) form {
	s.t.Helper()
	s.ChatGPT.SetPlugins(plugins...)
	return s.codexForm(s.Admin, tokenMethod).useSecret(s.Secret("Token", s.ChatGPT.ServiceAccountToken()).ID)
}

func (s site) notes(token string) (id string, server *mcptest.Server) {
	s.t.Helper()
	server = mcptest.New(s.t, mcptest.Options{Token: token, Tools: []plugin.Tool{{ID: "erase"}, {ID: "find"}}})
	return s.MCPServer("Notes"+token, server.URL, token).ID, server
}

func TestTheHarnessDecidesThePluginsAndTheirControls(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes, _ := s.notes("")

	d := s.filledForm().openPlugins().add(notes).press("#tool-erase")
	assert.Subset(t, d.Texts(pluginNames), []string{"Notes", "Memory Wiki"})
	assert.Equal(t, []string{"erase", "find"}, d.Texts("#plugin-tools code"))
	assert.Equal(t, []string{"Plugin", "Default use", "Use"}, d.Texts(".plugin-details label"))

	d = d.done().pick("Codex").openPlugins()
	assert.Equal(t, []string{"Notes"}, d.Texts(pluginNames))
	assert.False(t, d.Has("#plugin-title"), "the tabs are cleared")
	assert.Contains(t, d.Text("#needs-token"), "needs a service account token")
	assert.Equal(t, []string{"Plugin", "Default use", "Default approval", "Default reviewer", "Approvers", "Use", "Approval"},
		d.show(notes).press("#tool-erase").Texts(".plugin-details label"))
	assert.Zero(t, s.ChatGPT.PluginRequests())
}

func TestAToolInheritsFromItsPluginAndThenFromTheRuntime(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes, _ := s.notes("")
	d := s.codexForm(s.Admin, apiKey).openPlugins().add(notes).press("#tool-erase")
	effects := func() []string { return d.Texts("#plugin-tools .plugin-row .hint") }
	assert.Equal(t, []string{"Inherit: On", "Inherit: Never ask"}, d.Texts("#about-erase option[selected]"))

	d.set("Default approval", string(plugin.AllActions))
	assert.Contains(t, d.Texts("#about-erase option[selected]"), "Inherit: Ask before every call")
	d.set("Default use", "false").set("Use", "true")
	assert.Equal(t, []string{"On · Ask before every call", "Off"}, effects())
	d.set("Use", "")
	assert.Equal(t, []string{"Off", "Off"}, effects())

	assert.JSONEq(t, `{"`+notes+`": {"enabled": true, "toolDefaults": {"enabled": false, "approval": "all_actions"}}}`, d.done().Value(pluginsJSON))
}

func TestHostedPagesLoadOnRequestAndASearchOnlyFiltersThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	hosted := chatgpttest.Plugins(chatgpttest.PageSize + 1)
	d := s.hostedForm(hosted...).openPlugins()
	assert.Equal(t, "1–25 of 200", d.Text("#plugin-count"))
	assert.Equal(t, "plugin-0026", d.press("Next").Texts(pluginNames)[0])

	assert.Equal(t, []string{"plugin-0200"}, d.set("#available-query", " WITH plugin-02").Texts(pluginNames))
	d.press("Configured").press("Available")
	assert.Equal(t, 1, s.ChatGPT.PluginRequests())

	assert.Equal(t, []string{"plugin-0200", "plugin-0201"}, d.press("Load more").Texts(pluginNames))
	assert.False(t, d.Has("#plugins-more"))
	assert.Equal(t, []string{"search", "create"}, d.show(hosted[chatgpttest.PageSize].ID).Texts("#plugin-tools code"))
}

func TestAChosenSecretOpensTheCatalogueRatherThanATypedToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	d := s.hostedForm(chatgpttest.Plugin("mail")).openPlugins()
	d.token = "at-typed-before-and-wrong"

	assert.Equal(t, []string{"mail"}, d.press("Available").Texts(pluginNames))
}

func TestAPresetsSecretOpensTheCatalogue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.ChatGPT.SetPlugins(chatgpttest.Plugin("mail"))
	token := s.Secret("Token", s.ChatGPT.ServiceAccountToken()).ID
	chosen := s.Preset("Coder", `{variables: {token: {type: "password"}},
		agent: {executionMode: "dedicated", harnessAuth: {method: "codex_pat", source: "{{ vars.token }}"}}}`)
	f := s.defaultForm(s.Admin)

	f.Go(f.URL.String() + "&preset=" + chosen.ID).Pick("#" + create.OptionID(draft.FieldPresetSecret, token)).Press("Use Preset")

	assert.Equal(t, []string{"mail"}, f.openPlugins().Texts(pluginNames))
}

func TestATypedTokenOpensTheCatalogueAndIsNeverStored(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	mail := chatgpttest.Plugin("mail")
	s.ChatGPT.SetPlugins(mail)
	d := s.codexForm(s.Admin, tokenMethod).openPlugins()
	d.token = s.ChatGPT.ServiceAccountToken()

	d.press("Available").add(mail.ID)

	stored, err := s.Creations.Open(t.Context(), s.Admin, s.Namespace, d.draftID())
	require.NoError(t, err)
	assert.Contains(t, stored.Draft.Value(draft.FieldPlugins), mail.ID)
	assert.NotContains(t, fmt.Sprintf("%+v", stored)+d.HTML+s.Logs.String(), d.token)
	assert.Zero(t, s.holdings())
	assert.Empty(t, d.Reload().Texts(pluginNames), "without the token there is no catalogue")
}

func TestEachFailureOfTheCatalogueHasItsMessageAndCanBeTriedAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.notes("")
	s.ChatGPT.FailPlugins(http.StatusInternalServerError)
	d := s.hostedForm(chatgpttest.Plugin("mail")).openPlugins()

	for status, message := range map[int]string{
		http.StatusUnauthorized: "rejected this token", http.StatusTooManyRequests: "too many requests", http.StatusServiceUnavailable: "not available",
	} {
		s.ChatGPT.FailPlugins(status)
		assert.Contains(t, d.press("Try again").Text("#discovery-failure"), message)
		assert.Equal(t, []string{"Notes"}, d.Texts(pluginNames))
	}

	s.ChatGPT.FailPlugins(0)
	assert.Equal(t, []string{"Notes", "mail"}, d.press("Try again").Texts(pluginNames))
}

func TestAnAgentIsCreatedWhileItsServerHangs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes, server := s.notes("")
	server.Hang()

	d := s.filledForm().openPlugins().post("#entry-" + notes)
	assert.Contains(t, d.Text("[data-polls]"), "Loading its tools")
	f := d.post("Add plugin").done()
	f.Fill(apiKey, apptest.Key)

	assert.Equal(t, plugin.Selections{notes: {Enabled: true}}, f.create().Plugins)
}

func TestWhatAnUpstreamSaysOfAPluginStaysText(t *testing.T) {
	t.Parallel()
	const markup = `"><b id=x>bold</b>`
	s := newSite(t)
	mail := chatgpttest.Plugin("mail", plugin.Tool{ID: markup, Description: markup})
	mail.Name, mail.Description = markup, markup

	d := s.hostedForm(mail).openPlugins().add(mail.ID).press("#tool-"+url.QueryEscape(markup)).set("Use", "false")

	assert.Equal(t, slices.Repeat([]string{markup}, 5), d.Texts(pluginNames+", #plugin-title h3, #plugin-description, #plugin-tools code, .tool-policy p"))
	assert.False(t, d.Has("b"))
	tab := d.Open("/agents/" + d.done().create().ID + "/plugins")
	assert.Equal(t, markup, tab.Text("#plugins code"))
	assert.False(t, tab.Has("b"))
}
