package importing_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"berth/internal/fault"
	"berth/internal/importing"
	"berth/internal/legacy"
)

func collect(t *testing.T, path string) importing.Input {
	t.Helper()
	source, err := legacy.Collect(t.Context(), path)
	require.NoError(t, err)
	return importing.Input{Source: source}
}

func TestAHomeGivesTheSameHoweverItWasSavedOrPacked(t *testing.T) {
	t.Parallel()
	dir := onDisk(t, sample())
	want := collect(t, dir).Source.Files
	assert.NotContains(t, asJSON(t, want), "SECRET-refresh", "a sign-in's tokens stay on their machine")

	resaved := func(change func(string) string) string {
		home := sample()
		for name, text := range home {
			home[name] = change(text)
		}
		return onDisk(t, home)
	}
	var zipped, tarred bytes.Buffer
	zipper, gzipper := zip.NewWriter(&zipped), gzip.NewWriter(&tarred)
	tarrer, parent := tar.NewWriter(gzipper), os.DirFS(filepath.Dir(dir))
	require.NoError(t, errors.Join(zipper.AddFS(parent), zipper.Close(), tarrer.AddFS(os.DirFS(dir)), tarrer.Close(), gzipper.Close()))
	archives := onDisk(t, files{"home.ZIP": zipped.String(), "home.tar.gz": tarred.String(), "cut.tar.gz": tarred.String()[:200]})

	for name, path := range map[string]string{
		"its settings":   filepath.Join(dir, "openclaw.json"),
		"a zip":          filepath.Join(archives, "home.ZIP"),
		"a tar":          filepath.Join(archives, "home.tar.gz"),
		"CRLF and a BOM": resaved(func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }),
		"UTF-16": resaved(func(text string) string {
			encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			require.NoError(t, err)
			return encoded
		}),
	} {
		assert.Equal(t, want, collect(t, path).Source.Files, name)
	}
	_, err := legacy.Collect(t.Context(), filepath.Join(archives, "cut.tar.gz"))
	require.ErrorContains(t, err, "archive is damaged")

	require.NoError(t, os.Rename(filepath.Join(dir, "openclaw.json"), filepath.Join(dir, "copy.json5")))
	assert.Len(t, collect(t, filepath.Join(dir, "copy.json5")).Source.Files, 2, "under another name, only it and what it includes")
}

func TestSettingsThatCannotBeReadAreRefusedWithFileLineAndCause(t *testing.T) {
	t.Parallel()
	bomb := files{"openclaw.json": `{$include: "0"}`, "9": `[1]`}
	for i := range 9 {
		bomb[fmt.Sprint(i)] = `{$include: [` + strings.Repeat(fmt.Sprintf(`"%d",`, i+1), 20) + `]}`
	}
	chain := files{"openclaw.json": `{$include: "0"}`}
	for i := range 11 {
		chain[fmt.Sprint(i)] = fmt.Sprintf(`{$include: "%d"}`, i+1)
	}
	including := func(written string) string { return "{\na: {$include: " + written + "}}" }
	for want, home := range map[string]files{
		"There is no openclaw.json":                                   {"other.json": "{}"},
		"openclaw.json must hold an object":                           {"openclaw.json": "[]"},
		"openclaw.json, line 2, column 16: expected a comma":          {"openclaw.json": "{\na: 'SECRET-01' b: 1}"},
		"b.json, line 2, column 5: this is not UTF-8":                 {"openclaw.json": including(`"b.json"`), "b.json": "\n{a:'\xe9'}"},
		".env, line 2: this is not UTF-8":                             {"openclaw.json": "{}", ".env": "A=1\nB=SECRET-\xe9"},
		"openclaw.json, line 1: this number is not finite":            {"openclaw.json": "{a: NaN}"},
		"openclaw.json, line 2: it includes b.json, which is not":     {"openclaw.json": including(`"b.json"`)},
		"line 2: $include names a file outside the home":              {"openclaw.json": including(`"../b.json"`)},
		"openclaw.json, line 2: $include names a file outside":        {"openclaw.json": including(`"/srv/.openclaw/../b.json"`)},
		"line 2: $include must be the path of a file":                 {"openclaw.json": including(`[1]`)},
		"included beside other keys must hold an object":              {"openclaw.json": including(`"b", c: 1`), "b": "[]"},
		"b, line 1: the includes go in a circle: openclaw.json → b →": {"openclaw.json": including(`"b"`), "b": `{$include: "./openclaw.json"}`},
		"includes must be nested 10 files deep":                       chain,
		"must include files 256 times or fewer":                       bomb,
		"1 MiB or smaller, with all that they include":                {"openclaw.json": including(`["b", "b"]`), "b": "{}" + strings.Repeat(" ", 600<<10)},
		"must hold 10000 values or fewer":                             {"openclaw.json": including(`["b", "b"]`), "b": "[" + strings.Repeat("1,", 6000) + "]"},
		"nested 64 levels deep or fewer":                              {"openclaw.json": strings.Repeat("{a:", 100_000)},
		"cannot read openclaw.json. It is larger than 1 MiB":          {"openclaw.json": strings.Repeat(" ", 3<<20)},
		"“../x” is not one":                                           {"openclaw.json": "{}", "../x": ""},
	} {
		_, err := legacy.Source{Files: home}.Read(t.Context())

		require.ErrorContains(t, err, want)
		assert.True(t, fault.Is(err, fault.InvalidRequest), want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

func TestAnArchiveThatWouldUnpackTooFarIsRefusedUnread(t *testing.T) {
	t.Parallel()
	var tarred bytes.Buffer
	require.NoError(t, tar.NewWriter(&tarred).WriteHeader(&tar.Header{Name: "openclaw.json", Size: 1 << 40}))

	_, err := legacy.Unpack(t.Context(), legacy.Upload{Name: "home.tar", Content: io.NewSectionReader(bytes.NewReader(tarred.Bytes()), 0, int64(tarred.Len()))})

	require.ErrorContains(t, err, "64 MiB or less")
}

func TestLinksAreNotFollowedAndNothingOutsideTheHomeIsRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	outside := onDisk(t, files{"MEMORY.md": "OUTSIDE", "b.json": "{}"})
	elsewhere := filepath.Join(filepath.Dir(outside), "elsewhere")
	require.NoError(t, os.Rename(outside, elsewhere))
	dir := onDisk(t, files{
		"openclaw.json":     `{agents: {entries: {main: {}, linked: {}, away: {workspace: "` + elsewhere + `"}}}}`,
		"workspace/SOUL.md": "Mine", "workspace/.env": "A=OUTSIDE", "workspace/face.png": "\x89PNG\x00", "workspace/USER.md": strings.Repeat("a", 65<<10),
	})
	require.NoError(t, errors.Join(
		os.Symlink(filepath.Join(elsewhere, "MEMORY.md"), filepath.Join(dir, "workspace/MEMORY.md")),
		os.Symlink("../openclaw.json", filepath.Join(dir, "workspace/inside.md")),
		os.Symlink(elsewhere, filepath.Join(dir, "workspace-linked")),
		syscall.Mkfifo(filepath.Join(dir, "workspace/pipe"), 0o600)))

	in := collect(t, dir)

	assert.NotContains(t, asJSON(t, in), "OUTSIDE")
	report := s.preview(in)
	assert.Equal(t, []int{1, 0, 0}, []int{report.Agents[0].Files, report.Agents[1].Files, report.Agents[2].Files})
	for what, why := range map[string]string{
		"workspace/MEMORY.md": "links are not followed", "workspace/inside.md": "links are not followed", "The workspace": "links are not followed",
		"The workspace /": "as workspace-away", "workspace/pipe": "not an ordinary file", "workspace/face.png": "Only UTF-8", "workspace/USER.md": "64 KiB",
	} {
		assert.Contains(t, reason(report, what), why, what)
	}

	require.NoError(t, os.WriteFile(filepath.Join(dir, "openclaw.json"), []byte(`{$include: "workspace-linked/b.json"}`), 0o600))
	_, err := legacy.Collect(t.Context(), dir)
	require.ErrorContains(t, err, "links are not followed")
}

func TestAFullWorkspaceKeepsItsMemoryAndReportsTheRest(t *testing.T) {
	t.Parallel()
	home := files{"openclaw.json": "{}", "workspace/memory/last.md": "Kept"}
	for i := range legacy.MaxWorkspaceFiles + 2 {
		home[fmt.Sprint("workspace/code/", i)] = ""
	}

	read, err := legacy.Source{Files: home}.Read(t.Context())

	require.NoError(t, err)
	assert.Len(t, read.Agents[0].Files, legacy.MaxWorkspaceFiles)
	assert.Equal(t, "Kept", read.Agents[0].Files["memory/last.md"])
	assert.Equal(t, "3 of the files in workspace", read.Omissions[0].What)
}

func TestKeysAreReadFromARunningOpenClawsDatabaseWhichDoesNotChange(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	dir := onDisk(t, files{
		"openclaw.json": `{agents: {defaults: {model: "openai/x"}}, auth: {order: {openai: ["openai:b", "openai:a"]}}}`,
		".env":          "OPENAI_API_KEY=SECRET-from-env", "state/.keep": "", "agents/main/agent/.keep": "",
	})
	for name, statements := range map[string]string{
		"state/openclaw.sqlite": `CREATE TABLE config_machine_state (state_key TEXT PRIMARY KEY, value_json TEXT); INSERT INTO config_machine_state
			VALUES ('authProfiles.store', '{"profiles": {"openai:b": {"type": "api_key", "provider": "openai", "key": "SECRET-shared"}}}')`,
		"agents/main/agent/openclaw-agent.sqlite": `CREATE TABLE auth_profile_store (store_key TEXT PRIMARY KEY, store_json TEXT); INSERT INTO auth_profile_store
			VALUES ('primary', '{"profiles": {"openai:a": {"type": "api_key", "provider": "openai", "key": "SECRET-own"}}}')`,
	} {
		open, err := sql.Open("sqlite", filepath.Join(dir, name))
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, open.Close()) })
		_, err = open.ExecContext(t.Context(), "PRAGMA journal_mode = WAL; "+statements)
		require.NoError(t, err)
	}
	before := readAll(t, dir)

	report := s.mustImport(collect(t, dir))

	assert.Equal(t, "SECRET-shared", s.modelKeyOf(report.Agents[0]))
	assert.Len(t, report.Secrets, 3)
	assert.Empty(t, s.environmentOf(report.Agents[0]))
	assert.Equal(t, before, readAll(t, dir))
}
