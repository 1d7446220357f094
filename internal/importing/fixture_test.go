package importing_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/harness/harnesstest"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/importing"
	"berth/internal/legacy"
	"berth/internal/loopbacktest"
	"berth/web/webtest"
)

// An import looks up the addresses of providers, so these tests have no network.
func TestMain(m *testing.M) {
	harnesstest.RunIfStandIn()
	loopbacktest.Main(m, openclawtest.Install)
}

// The keys of the sample home. Each has "SECRET" in it, to be found wherever it leaks.
const (
	openAIKey    = "sk-SECRET-openai-0001"
	anthropicKey = "sk-ant-SECRET-0002"
	homeBot      = "111:SECRET-home-bot"
	workBot      = "222:SECRET-work-bot"
	githubToken  = "ghp_SECRET$x#-0005"
)

type files = map[string]string

// sample is a home with two agents, as its owner would have written it.
func sample() files {
	return files{
		"openclaw.json": `// Mine.
{
  gateway: { port: 18789, auth: { token: "SECRET-gateway-token" } },
  agents: { $include: "./parts/agents.json5" },
  bindings: [
    { agentId: "work", match: { channel: "telegram", accountId: "work" } },
    { agentId: "work", match: { channel: "telegram", peer: { kind: "direct", id: "7" } } },
  ],
  channels: {
    telegram: { botToken: "` + homeBot + `", accounts: { work: { botToken: "${WORK_BOT_TOKEN}" } } },
    whatsapp: { allowFrom: ["+15555550123"] },
  },
  skills: { entries: { maps: { apiKey: "${MAPS_KEY}" } } },
  messages: { responsePrefix: 'Zoë:', },
}
`,
		"parts/agents.json5": `{
  defaults: { model: "openai/` + apptest.OpenAIModel() + `", workspace: "~/.openclaw/workspace" },
  entries: {
    main: { default: true, name: "Zoë" },
    work: { name: "Day job", workspace: "~/.openclaw/office", model: "anthropic/claude-sonnet-5" },
  },
}`,
		".env": "# Keys\nexport OPENAI_API_KEY=" + openAIKey + " # mine\nWORK_BOT_TOKEN=\"" + workBot + "\"\nGITHUB_TOKEN='" + githubToken + "'\n",
		"agents/work/agent/auth-profiles.json": `{"version": 1, "profiles": {
			"anthropic:default": {"type": "api_key", "provider": "anthropic", "key": "` + anthropicKey + `"},
			"openai:me": {"type": "oauth", "provider": "openai", "access": "SECRET-access", "refresh": "SECRET-refresh"}}}`,
		"agents/main/sessions/1.jsonl":   "{}",
		"workspace/SOUL.md":              "Be kind.\n",
		"workspace/MEMORY.md":            "Ana prefers tea.\n",
		"workspace/memory/2026-01-02.md": "Café at nine.\n",
		"workspace/TOOLS.md":             "The key is " + openAIKey + ".\n",
		"workspace/.git/HEAD":            "ref: refs/heads/main\n",
		"office/MEMORY.md":               "The report is due on Friday.\n",
	}
}

// onDisk returns the directory of a home with the given files.
func onDisk(t *testing.T, home files) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), ".openclaw")
	for name, text := range home {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func readAll(t *testing.T, dir string) files {
	t.Helper()
	found, all := files{}, os.DirFS(dir)
	require.NoError(t, fs.WalkDir(all, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(all, name)
		found[name] = string(content)
		return err
	}))
	return found
}

type site struct {
	*webtest.Site
	t *testing.T
}

// newSite has OpenClaw's schema, unless the run is short.
func newSite(t *testing.T) site {
	t.Helper()
	return site{webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: testing.Short()}}), t}
}

// withOpenClaw puts the real OpenClaw in its stand-in's place.
func withOpenClaw(t *testing.T) site {
	t.Helper()
	adjust := func(parts *app.Parts) { parts.Harness = openclawtest.Installed(t) }
	return site{webtest.New(t, webtest.Options{Options: apptest.Options{Adjust: adjust}}), t}
}

func from(home files) importing.Input { return importing.Input{Source: legacy.Source{Files: home}} }

func (s site) preview(in importing.Input) importing.Report {
	s.t.Helper()
	report, err := s.Imports.Preview(s.t.Context(), s.Admin, s.Namespace, in)
	require.NoError(s.t, err)
	return report
}

func (s site) mustImport(in importing.Input) importing.Report {
	s.t.Helper()
	report, err := s.Imports.Import(s.t.Context(), s.Admin, s.Namespace, in)
	require.NoError(s.t, err)
	return report
}

func (s site) configurationOf(a importing.ImportedAgent) configuration.Configuration {
	s.t.Helper()
	saved, err := s.Agents.Load(s.t.Context(), a.ID)
	require.NoError(s.t, err)
	config, err := s.Configurations.Find(s.t.Context(), s.Namespace, saved.ConfigurationID)
	require.NoError(s.t, err)
	return config
}

// environmentOf opens the Secrets that an Agent's process would get.
func (s site) environmentOf(a importing.ImportedAgent) map[string]string {
	s.t.Helper()
	env := s.configurationOf(a).SecretBindings.SecretIDs()
	for name, id := range env {
		value, _, err := s.Secrets.Unseal(s.t.Context(), s.Namespace, id)
		require.NoError(s.t, err)
		env[name] = value
	}
	return env
}

func (s site) modelKeyOf(a importing.ImportedAgent) string {
	s.t.Helper()
	saved, err := s.Agents.Load(s.t.Context(), a.ID)
	require.NoError(s.t, err)
	source, err := s.Sources.Find(s.t.Context(), s.Namespace, saved.HarnessAuth.CredentialSourceID())
	require.NoError(s.t, err)
	value, _, err := s.Secrets.Unseal(s.t.Context(), s.Namespace, source.SecretID())
	require.NoError(s.t, err)
	return value
}

// holdings counts the Agents, Configurations, Secrets and Credential Sources.
func (s site) holdings() [4]int {
	return [4]int{s.Count("agents"), s.Count("configurations"), s.Count("secrets"), s.Count("credential_sources")}
}

// reason returns why the things whose name begins with what are left out.
func reason(r importing.Report, what string) (reasons string) {
	for _, o := range r.LeftOut {
		if strings.HasPrefix(o.What, what) {
			reasons += o.Reason + "\n"
		}
	}
	return reasons
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}
