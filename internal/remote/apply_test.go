package remote_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/harness/harnesstest"
	"berth/internal/manifest"
	"berth/internal/remote"
	"berth/internal/secret"
	"berth/web/webtest"
)

const (
	wholeFile = "testdata/whole.yaml"
	wholeName = "Café 翻译"
	echoAgent = "kind: Agent\nname: Wren\nconfiguration: {agents: {defaults: {model: offline-echo/echo}}}\n"
)

// serveWithSecrets is an Installation that has only the Secrets which wholeFile names.
func serveWithSecrets(t *testing.T) (s site, whole string) {
	t.Helper()
	s = serve(t, func(options *webtest.Options) { options.BrowserChat = true })
	for _, name := range []string{"Model key", "Notes token", "Git token", "Search key"} {
		s.Secret(name, apptest.Key)
	}
	text, err := os.ReadFile(wholeFile)
	require.NoError(t, err)
	return s, string(text)
}

// writes counts what has been done, and what there is.
func (s site) writes() []int {
	return []int{
		s.Count("audit_events WHERE outcome <> 'refused'"), s.Count("agents"), s.Count("configurations"),
		s.Count("credential_sources"), s.Count("mcp_servers"), s.Count("repositories"), s.Count("revisions"),
	}
}

func TestAnExportAppliedElsewhereExportsTheSameBytes(t *testing.T) {
	first, whole := serveWithSecrets(t)
	first.run("apply", "-f", wholeFile)
	require.Equal(t, whole, first.run("export", wholeName))

	asJSON := first.run("export", wholeName, "--json")
	assert.Contains(t, asJSON, `"seed": 9007199254740993`)
	assert.Contains(t, asJSON, `"<b>&\""`)
	second, _ := serveWithSecrets(t)
	second.piped(asJSON, "apply", "-f", "-")
	assert.Equal(t, asJSON, second.run("export", wholeName, "--json")) //nolint:testifylint // The bytes must be equal too.
	assert.Equal(t, whole, second.run("export", wholeName))
}

func TestEveryWayToHoldAKeyIsExportedByName(t *testing.T) {
	s := serve(t)
	account, err := s.Secrets.IssueAccount(t.Context(), s.Admin, s.Namespace, secret.Input{Name: "Team account", Value: apptest.Key})
	require.NoError(t, err)
	for name, auth := range map[string]*agent.HarnessAuth{
		"issuedAccount: Team account": {Method: agent.MethodAccessToken, Source: &account.Ref},
		"secret: Team account":        apptest.KeyFrom(s.Namespace, account.ID),
		"type: chatgpt":               agent.Through(s.ChatGPTSource().ID),
	} {
		_, err := s.Agents.Create(t.Context(), s.Admin, s.Namespace, agent.Input{
			Name: name, ConfigurationID: s.Configuration(apptest.CodexValues(apptest.OpenAIModel()), nil).ID, Options: agent.Options{HarnessAuth: auth},
		})
		require.NoError(t, err)
		exported := s.run("export", name)
		assert.Contains(t, exported, name+"\n")
		assert.NotRegexp(t, `[a-z]_[0-9a-f]{8}-`, exported)

		twin := strings.Replace(exported, `name: "`, `name: "Twin of `, 1)
		s.piped(twin, "apply", "-f", "-")
		assert.Equal(t, twin, s.run("export", "Twin of "+name))
	}
}

func TestAFileCarriesEveryOptionOfAnAgent(t *testing.T) {
	t.Parallel()
	carriedAs := map[string]string{"InitialFiles": "WorkspaceFiles", "ConfigurationID": "Configuration"}
	leftOut := map[string]string{
		"ExecutionMode":       "follows from the Configuration",
		"WorkspaceDefaultsID": "guards a form against a change of the defaults",
		"HarnessFixed":        "only words a refusal",
	}
	whole, err := os.ReadFile(wholeFile)
	require.NoError(t, err)
	for _, option := range append(reflect.VisibleFields(reflect.TypeFor[agent.Options]()), reflect.VisibleFields(reflect.TypeFor[agent.Patch]())...) {
		if name, renamed := carriedAs[option.Name]; renamed {
			option.Name = name
		}
		field, carried := reflect.TypeFor[manifest.Agent]().FieldByName(option.Name)
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		assert.True(t, leftOut[option.Name] != "" || carried && strings.Contains(string(whole), "\n"+key+":"),
			"carry %s in manifest.Agent and use it in %s, or say here why not", option.Name, wholeFile)
	}
}

func TestApplyingTwiceChangesNothingHoweverTheFileWasSaved(t *testing.T) {
	s, whole := serveWithSecrets(t)
	before := s.writes()
	assert.Contains(t, s.run("apply", "-f", wholeFile, "--dry-run"), "Agent “Café 翻译” would be created, and needs a deploy\n--- saved\n+++ file\n")
	require.Equal(t, before, s.writes())
	s.run("apply", "-f", wholeFile)
	before = s.writes()

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(whole)
	require.NoError(t, err)
	documents := strings.Split(whole, "---\n")
	for name, text := range map[string]string{
		"as it is":        whole,
		"from Notepad":    "\uFEFF" + strings.ReplaceAll(whole, "\n", "\r\n"),
		"decomposed":      strings.ReplaceAll(whole, "é", "e\u0301"),
		"from PowerShell": utf16,
		"repeated":        documents[3] + "---\n" + whole,
		"loosely typed":   strings.NewReplacer("secret: Git token", "secret: GIT TOKEN", "acme/api", "acme/api/", "Ref: api", "Ref: API", "apiVersion: berth/v1\n", "").Replace(whole),
		"with anchors":    "x-ours: &ours {apiVersion: berth/v1}\n---\n" + strings.ReplaceAll(whole, "apiVersion: berth/v1", "<<: *ours # Shared"),
	} {
		assert.Equal(t, `["unchanged","unchanged","unchanged","unchanged"]`, s.json("apply", "-f", s.file("a.yaml", text)).Get("#.action").Raw, name)
	}
	assert.Contains(t, s.fails(remote.ExitInvalid, "apply", "-f", s.file("a.yaml", strings.ReplaceAll(whole, "Café ", "Café\u00a0"))), "no-break space")
	assert.Equal(t, before, s.writes())

	edited := strings.NewReplacer("1.10", "1.1", "Be brief", "Be kind", "monthlyTokens: 5000000\n", "", "username: bot", "username: git",
		"description: Notes", "description: Minutes", "secret: Model key", "secret: Search key", "agent_manager: ask", "agent_manager: deny").Replace(whole)
	directory := filepath.Dir(s.file("a.yml", edited))
	diff := s.run("apply", "-f", directory, "--dry-run")
	assert.Contains(t, diff, "-        temperature: 1.10\n+        temperature: 1.1\n")
	assert.Contains(t, diff, "-    Be brief.\n+    Be kind.\n")
	assert.Equal(t, whole, s.run("export", wholeName))
	assert.Equal(t, `["update","update","update","update"]`, s.json("apply", "-f", directory).Get("#.action").Raw)
	assert.Equal(t, edited, s.run("export", wholeName))
}

func TestARefusedApplyNamesTheLineAndLeavesNothing(t *testing.T) {
	s, whole := serveWithSecrets(t)
	before := s.writes()
	const pasted = "sk-live-0123456789abcdef"

	for text, want := range map[string]string{
		echoAgent + "secretBindings: {A: Gone}":                            `b.yaml:4: No Secret .* “Gone”`,
		echoAgent + "harnessAuth:\n  method: api_key\n  secret: " + pasted: `b.yaml:6: .*never its value`,
		echoAgent + "harnessAuth: {method: api_key}":                       `b.yaml:4: .*give “secret”`,
		echoAgent + "workspaceFiles:\n  NOTES.md: x":                       `b.yaml:5: Workspace files must be named`,
		echoAgent + "plugins:\n  brave:\n    enable: true":                 `b.yaml:6: There is no field plugins.brave.enable.*enabled`,
		echoAgent + "nativeAdmin: yes":                                     `b.yaml:4: nativeAdmin must be true or false`,
		echoAgent + "monthlyTokens: 0":                                     `b.yaml:4: Monthly budget`,
		echoAgent + "apiVersion: berth/v2":                                 `b.yaml:4: .*newer Berth`,
		echoAgent + "---\n" + echoAgent + "nativeAdmin: true":              `b.yaml:6: .*differently at .*b.yaml:2`,
		"kind: Agent\nname: 2024":                                          `b.yaml:2: name must be text`,
		"kind: Agent\nname: Caf\xe9":                                       `b.yaml:2: .*UTF-8`,
		"kind: Secret\nname: A\nvalue: " + pasted:                          `b.yaml:1: A file never holds a Secret`,
		"#" + strings.Repeat("x", 5<<20):                                   `4 MiB`,

		"kind: Agent\nname: Wren\nconfiguration:\n  models:\n    providers:\n      openai:\n        apiKey: " + pasted: `b.yaml:7: .*holds a credential`,
	} {
		refusal := s.fails(remote.ExitInvalid, "apply", "-f", s.file("a.yaml", whole), "-f", s.file("b.yaml", text))
		assert.Regexp(t, want, refusal)
		assert.NotContains(t, refusal, pasted)
	}
	s.fails(remote.ExitInvalid, "apply", "-f", s.file("empty.yaml", "# Nothing\n"))
	assert.Equal(t, before, s.writes())

	viewer := s.as(s.Actor("Viewer", access.Viewer, access.Namespace(s.Namespace)))
	before = s.writes()
	viewer.fails(remote.ExitDenied, "apply", "-f", s.file("a.yaml", echoAgent), "--dry-run")
	assert.Equal(t, before, s.writes())
}

func TestApplyingToAnAgentThatRuns(t *testing.T) {
	s := serve(t)
	s.Secret("Search key", apptest.Key)
	file := func(more string) string {
		return s.file("a.yaml", echoAgent+"secretBindings: {SEARCH_KEY: Search key}\n"+more)
	}
	id := s.json("apply", "-f", file(""), "--deploy").Get("0.id").String()
	soul := func() string {
		text, err := os.ReadFile(s.InWorkspace(id, "SOUL.md"))
		require.NoError(t, err)
		return string(text)
	}
	assert.Equal(t, "running", s.json("agent", "get", id).Get("runtime.status").String())
	before := s.writes()
	assert.Equal(t, "Agent “Wren” unchanged\n", s.run("apply", "-f", file(""), "--deploy"))
	assert.Equal(t, before, s.writes())

	t.Run("its own edits are exported, masked, and kept unless the file has others", func(*testing.T) {
		s.Shell(id, `echo "My key is $1" > SOUL.md`, apptest.Key)
		exported := s.run("export", id)
		assert.Contains(t, exported, "My key is")
		assert.NotContains(t, exported, apptest.Key)
		s.piped(exported, "apply", "-f", "-")
		s.run("apply", "-f", file(""))
		assert.Contains(t, soul(), apptest.Key)
		s.run("apply", "-f", file("workspaceFiles: {SOUL.md: Calm}"))
		assert.Equal(t, "Calm", soul())
	})

	t.Run("a failure leaves its files as they were", func(*testing.T) {
		const edit = "workspaceFiles: {SOUL.md: Bold, USER.md: Ada}\nmonthlyTokens: 9\n"
		s.run("apply", "-f", file(edit), "--dry-run")
		s.fails(remote.ExitInvalid, "apply", "-f", file(edit+"---\nkind: Agent\nname: Lark"))
		assert.Equal(t, "Calm", soul())
		// Only the last transaction fails, after both files have been written.
		defer s.Trigger("INSERT ON budgets", `SELECT RAISE(ABORT, 'full') FROM audit_events WHERE detail = 'USER.md'`)()
		s.fails(remote.ExitFailure, "apply", "-f", file(edit))
		assert.Equal(t, "Calm", soul())
		assert.Zero(t, s.Count("budgets"))
	})

	t.Run("an Agent that shares its Configuration is not changed along", func(*testing.T) {
		shared := s.json("agent", "get", id).Get("configurationId").String()
		_, err := s.Agents.Create(t.Context(), s.Admin, s.Namespace, agent.Input{Name: "Twin", ConfigurationID: shared})
		require.NoError(t, err)
		assert.Equal(t, "Agent “Wren” updated, and needs a deploy\n", s.piped(echoAgent, "apply", "-f", "-"))
		assert.NotContains(t, s.run("export", "wren"), "SEARCH_KEY")
		assert.Contains(t, s.run("export", "twin"), "SEARCH_KEY")
	})

	t.Run("a deploy that fails is reported", func(*testing.T) {
		s.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "out of cheese"})
		assert.Contains(t, s.fails(remote.ExitWorkFailed, "apply", "-f", s.file("a.yaml", echoAgent), "--deploy"), "out of cheese")
	})
}

func TestTheManualsFileApplies(t *testing.T) {
	s := serve(t, func(options *webtest.Options) { options.WithoutSchema = false })
	manual, err := os.ReadFile("../../docs/apply.md")
	require.NoError(t, err)
	s.Secret("OpenAI key", apptest.Key)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(manual, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		var changes []manifest.Change
		require.NoError(t, json.Unmarshal([]byte(s.piped(string(example[1]), "apply", "-f", "-", "--json", "--deploy")), &changes))
		assert.Equal(t, manifest.Create, changes[len(changes)-1].Action)
	}
	assert.Regexp(t, `a.yaml:4: .*agnets`, s.fails(remote.ExitInvalid, "apply", "-f", s.file("a.yaml", "kind: Agent\nname: Lark\nconfiguration:\n  agnets: {}")))
}
