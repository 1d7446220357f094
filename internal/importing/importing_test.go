package importing_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/importing"
)

func TestEachAgentGetsItsOwnModelChannelAndKeys(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	preview := s.preview(from(sample()))
	assert.Zero(t, s.holdings())
	assert.Empty(t, preview.Problems)
	report := s.mustImport(from(sample()))

	require.Len(t, report.Agents, 2)
	zoe, work := report.Agents[0], report.Agents[1]
	assert.Equal(t, []string{"Zoë", "Day job"}, []string{zoe.Name, work.Name})
	assert.JSONEq(t, `{
		"agents": {"defaults": {"model": {"primary": "anthropic/claude-sonnet-5"}}},
		"bindings": [{"agentId": "main", "match": {"channel": "telegram", "accountId": "work"}}],
		"channels": {"telegram": {"accounts": {"work": {"botToken": "${WORK_BOT_TOKEN}"}}}},
		"skills": {"entries": {"maps": {}}}, "messages": {"responsePrefix": "Zoë:"}}`, string(s.configurationOf(work).Values))
	assert.Equal(t, []string{openAIKey, anthropicKey}, []string{s.modelKeyOf(zoe), s.modelKeyOf(work)})
	assert.Equal(t, files{"TELEGRAM_BOT_TOKEN": homeBot, "GITHUB_TOKEN": githubToken}, s.environmentOf(zoe))
	assert.Equal(t, files{"WORK_BOT_TOKEN": workBot, "GITHUB_TOKEN": githubToken}, s.environmentOf(work))

	assert.Equal(t, preview.LeftOut, report.LeftOut)
	for what, why := range map[string]string{
		"gateway.port": "Berth sets", "channels.whatsapp": "Slack and Telegram only", "The sign-in openai:me": "cannot be moved",
		"agents/main/sessions": "Sessions are not", "workspace/.git": "Git's own", "bindings[1]": "“main” answers all of telegram",
		"skills.entries.maps.apiKey": "MAPS_KEY, which the home does not set", "A key in workspace/TOOLS.md": "[redacted]",
	} {
		assert.Contains(t, reason(report, what), why, what)
	}
	assert.NotContains(t, asJSON(t, []any{preview, report, s.configurationOf(zoe), s.Logs.String()}), "SECRET-")
	assert.Zero(t, s.Count(`initial_files WHERE content LIKE '%SECRET-%'`)+s.Count(`audit_events WHERE detail || target_name LIKE '%SECRET-%'`))
}

func TestTheWorkspaceArrivesAtTheFirstDeployAndSurvivesAnEdit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Provider.SetKey(openAIKey)
	zoe := s.mustImport(from(sample())).Agents[0]

	tab := s.Browser(s.Admin).Open("/agents/" + zoe.ID + "/configuration").Press("Edit")
	tab.Fill("Agent name", "Zoe").Press("Save changes")
	assert.Equal(t, 1, s.Count(`agents WHERE name = 'Zoe'`), tab.Text("#problems"))
	require.Empty(t, s.Deploy(zoe.ID).Error)

	workspace := readAll(t, s.AgentPath(zoe.ID, "workspace"))
	assert.Subset(t, workspace, files{
		"SOUL.md": "Be kind.\n", "MEMORY.md": "Ana prefers tea.\n", "memory/2026-01-02.md": "Café at nine.\n", "TOOLS.md": "The key is [redacted].\n",
	})
	assert.Len(t, workspace, 7, "with three defaults, and no more")
	assert.NotContains(t, s.Runtime.Launches()[0].Secrets(), openAIKey)
}

func TestATakenNameHasAWayOnAndASecondImportMakesNoSecondSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Secret("Ours already", githubToken)
	first := s.mustImport(from(sample()))
	assert.Equal(t, [4]int{2, 2, 5, 2}, s.holdings())
	assert.Contains(t, asJSON(t, first.Secrets), `"name":"Ours already","from":"GITHUB_TOKEN in .env","existing":true`)

	in := from(sample())
	_, err := s.Imports.Import(t.Context(), s.Admin, s.Namespace, in)
	require.True(t, fault.Is(err, fault.ResourceConflict), err)
	assert.Equal(t, fault.From(err).Details, s.preview(in).Problems)
	assert.Equal(t, "/agents/work", fault.From(err).Details[1].Path)

	in.Agents = map[string]string{}
	for _, a := range s.preview(from(sample())).Agents {
		in.Agents[a.OpenClawID] = a.FreeName
	}
	assert.Equal(t, "Zoë (imported)", s.mustImport(in).Agents[0].Name)
	assert.Equal(t, [4]int{4, 4, 5, 2}, s.holdings())
}

func TestAFailureAtTheLastWriteLeavesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	mend := s.FailWrites("INSERT ON initial_files WHEN NEW.content LIKE '%Friday%'")

	_, err := s.Imports.Import(t.Context(), s.Admin, s.Namespace, from(sample()))

	require.Error(t, err)
	assert.Zero(t, s.holdings())
	mend()
	s.mustImport(from(sample()))
}

func TestAnImportNeedsWhatItsOperationsNeed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	theirs := s.Secret("Not yours", openAIKey)
	maker := s.Holder(access.Namespace(s.Namespace), "read namespace", "create agent", "create configuration")

	preview, err := s.Imports.Preview(t.Context(), maker, s.Namespace, from(sample()))
	require.NoError(t, err)
	assert.NotEmpty(t, preview.Problems)
	assert.NotContains(t, asJSON(t, preview), theirs.ID, "a preview must not confirm a guess at a Secret")
	_, err = s.Imports.Import(t.Context(), maker, s.Namespace, from(sample()))
	assert.True(t, fault.Is(err, fault.Forbidden), err)
	assert.Equal(t, [4]int{0, 0, 1, 0}, s.holdings())

	private := `{agents: {defaults: {model: "lab/owl"}}, models: {providers: {lab: {baseUrl: "` + s.Provider.URL + `", models: []}}}}`
	report, err := s.Imports.Import(t.Context(), maker, s.Namespace, from(files{"openclaw.json": private}))
	require.NoError(t, err)
	assert.Empty(t, report.Agents[0].Model)
	assert.Contains(t, reason(report, "The model"), "has no model")
}

func TestChoosingAndNamingAgents(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	home := sample()
	home["agents/retired/agent/models.json"] = "{}"
	for want, in := range map[string]importing.Input{
		"main=Zoë work=Day job":  {},
		"main=Home work=Day job": {Name: "Home"},
		"work=work":              {Name: "work"},
		"work=Office":            {Name: "Office", Agents: files{"work": ""}},
		"retired=retired":        {Name: "retired"},
	} {
		in.Source.Files = home
		var got []string
		for _, a := range s.preview(in).Agents {
			got = append(got, a.OpenClawID+"="+a.Name)
		}
		assert.Equal(t, want, strings.Join(got, " "))
	}
	in := from(home)
	in.Agents = files{"play": ""}
	_, err := s.Imports.Preview(t.Context(), s.Admin, s.Namespace, in)
	require.EqualError(t, err, "This home has no agent “play”. Choose among main, work, retired")
}

func TestSettingsAreRewrittenForBerth(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const key = "SECRET-0123456789abcdef"
	model := "openai/" + apptest.OpenAIModel()
	for name, c := range map[string]struct {
		settings, variables, want, leftOut string
		beside, env                        files
	}{
		"includes merge objects, join arrays, and yield to their siblings": {
			settings: `{tools: {$include: ["a.json", "/home/al/.openclaw/d/b.json"], profile: "coding", deny: ["c"]}}`,
			beside:   files{"a.json": `{profile: "full", deny: ["a"], fs: {}}`, "d/b.json": `{deny: ["b"], fs: {$include: "../c.json"}}`, "c.json": `{workspaceOnly: true}`},
			want:     `{"tools":{"profile":"coding","deny":["a","b","c"],"fs":{"workspaceOnly":true}}}`,
		},
		"digits stay, and the last of two keys counts": {
			settings: "{agents: {defaults: {params: {seed: 1,\nseed: 9007199254740993}}}}",
			want:     `{"agents":{"defaults":{"params":{"seed":9007199254740993}}}}`, leftOut: "Line 2 sets it again",
		},
		"an older list of agents, and an alias": {
			settings: `{agents: {defaults: {models: {"` + model + `": {alias: "gpt"}}}, list: [{id: "Old One", model: "gpt", tools: {deny: ["exec"]}}]}}`,
			want:     `{"agents":{"defaults":{"models":{"` + model + `":{"alias":"gpt"}},"model":{"primary":"` + model + `"}},"entries":{"main":{"tools":{"deny":["exec"]}}}}}`,
		},
		"a provider that Berth lacks": {settings: `{agents: {defaults: {model: "ollama/llama"}}}`, want: `{}`, leftOut: "does not run the provider “ollama”"},
		"a setting that OpenClaw refuses": {
			settings: `{messages: {responsePrefix: "a", responsePrefx: "b"}}`, want: `{"messages":{"responsePrefix":"a"}}`, leftOut: "Correct its spelling",
		},
		"a mask": {settings: `{cron: {webhookToken: "sk-…41"}}`, want: `{}`, leftOut: "looks like a mask"},
		"a fallback's key": {
			settings: `{agents: {defaults: {model: {primary: "` + model + `", fallbacks: ["anthropic/x", "groq/y"]}}}}`, variables: "ANTHROPIC_API_KEY=" + key,
			want: `{"agents":{"defaults":{"model":{"primary":"` + model + `","fallbacks":["anthropic/x"]}}},"models":{"providers":{"anthropic":{"apiKey":"${ANTHROPIC_API_KEY}"}}}}`,
			env:  files{"ANTHROPIC_API_KEY": key}, leftOut: "primary model's key only",
		},
		"variables in the settings": {
			settings: `{env: {vars: {WHO: "Al", NODE_OPTIONS: "-r x", MAPS_TOKEN: "` + key + `"}}, messages: {responsePrefix: "${WHO} $${WHO}"}}`,
			want:     `{"env":{"vars":{"WHO":"Al"}},"messages":{"responsePrefix":"Al $${WHO}"}}`, env: files{"MAPS_TOKEN": key}, leftOut: "keeps it from an Agent's process",
		},
		"a key among arguments, and an argument that is not set": {
			settings: `{mcp: {servers: {a: {command: "a", args: ["--key=` + key + `", "${GONE}", "z"]}}}}`, variables: "A_KEY=" + key,
			want: `{"mcp":{"servers":{"a":{"command":"a","args":["--key=${A_KEY}","$${GONE}","z"]}}}}`, env: files{"A_KEY": key}, leftOut: "refers to GONE",
		},
		"a secrets file in the home, and a command": {
			settings: `{secrets: {providers: {f: {source: "file", path: "~/.openclaw/s.json"}}}, cron: {webhookToken: {source: "file", provider: "f", id: "/a/b"}},
				channels: {telegram: {botToken: {source: "exec", provider: "vault", id: "bot"}}}}`,
			beside: files{"s.json": `{"a": {"b": "` + key + `"}}`},
			want:   `{"cron":{"webhookToken":"${CRON_WEBHOOK_TOKEN}"},"channels":{"telegram":{}}}`, env: files{"CRON_WEBHOOK_TOKEN": key}, leftOut: "put TELEGRAM_BOT_TOKEN in the home's .env",
		},
		"pairing beneath an open channel": {
			settings: `{channels: {telegram: {dmPolicy: "open", allowFrom: ["*"], accounts: {a: {dmPolicy: "pairing"}}}}}`,
			want:     `{"channels":{"telegram":{"dmPolicy":"open","allowFrom":["*"],"accounts":{"a":{"dmPolicy":"pairing"}}}}}`, leftOut: "no way to approve a pairing",
		},
		"the token of a channel that is not set up": {settings: `{}`, variables: "TELEGRAM_BOT_TOKEN=" + key, want: `{}`},
	} {
		in := from(files{"openclaw.json": c.settings, ".env": c.variables})
		in.Name = name
		maps.Copy(in.Source.Files, c.beside)
		report := s.mustImport(in)
		assert.Equal(t, c.want, string(s.configurationOf(report.Agents[0]).Values), name)
		assert.Equal(t, fmt.Sprint(c.env), fmt.Sprint(s.environmentOf(report.Agents[0])), name)
		assert.Contains(t, reason(report, ""), c.leftOut, name)
	}

	_, err := s.Imports.Preview(t.Context(), s.Admin, s.Namespace, from(files{"openclaw.json": `{name: "left-pad", version: "1.0.0"}`}))
	require.ErrorContains(t, err, "not OpenClaw's settings")
}
