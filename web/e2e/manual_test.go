package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const checkoutRoot = "../.."

var (
	fenced  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkoutRoot, page))
	require.NoError(t, err)
	return string(text)
}

// codeBlocks returns a page's blocks in one language.
func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, block := range fenced.FindAllStringSubmatch(readPage(t, page), -1) {
		require.NotEmpty(t, block[1], "%s has a block that names no language, which no test would run", page)
		if block[1] == language {
			blocks = append(blocks, block[2])
		}
	}
	return blocks
}

// commandsOf returns the shell commands of a page by the heading that they are under, and all of them in order.
func commandsOf(t *testing.T, page string) (byHeading map[string][]string, all []string) {
	t.Helper()
	byHeading = map[string][]string{}
	text := readPage(t, page)
	for _, block := range fenced.FindAllStringSubmatchIndex(text, -1) {
		if text[block[2]:block[3]] == "sh" {
			headings := heading.FindAllStringSubmatch(text[:block[0]], -1)
			under, commands := headings[len(headings)-1][1], strings.Split(strings.TrimSpace(text[block[4]:block[5]]), "\n")
			byHeading[under], all = append(byHeading[under], commands...), append(all, commands...)
		}
	}
	return byHeading, all
}

const gettingStarted = "docs/getting-started.md"

// The ways to install. Each compiles Berth afresh, so the tests that run them have the full tag.
const (
	fromSource  = "From source"
	building    = "Building the archives"
	fromArchive = "From an archive"
)

// walkThrough is every command of the getting-started page that is not about installing.
func walkThrough(t *testing.T) []string {
	t.Helper()
	byHeading, all := commandsOf(t, gettingStarted)
	installing := slices.Concat(byHeading[fromSource], byHeading[building], byHeading[fromArchive])
	require.Equal(t, installing, all[:len(installing)])
	return all[len(installing):]
}

// otherTerminal runs a server in the background, at the default address, until the script ends.
const otherTerminal = `
set -euo pipefail
in_other_terminal() {
	set -m; "$@" & server=$!; set +m
	trap 'kill -- -$server; wait $server || :' EXIT
	until (: </dev/tcp/127.0.0.1/8700) 2>/dev/null; do kill -0 $server; sleep 0.05; done
}
`

// typeIn runs commands in dir as a reader would, and returns what they print.
func typeIn(t *testing.T, dir string, commands []string, env ...string) string {
	t.Helper()
	lines := []string{otherTerminal}
	for _, command := range commands {
		if strings.HasPrefix(command, "berth serve") || strings.HasPrefix(command, "make run") {
			command = "in_other_terminal " + command
		}
		// "export KEY=$(command)" would hide the command's failure.
		if variable, isExport := strings.CutPrefix(command, "export "); isExport {
			name, _, _ := strings.Cut(variable, "=")
			command = variable + "; export " + name
		}
		lines = append(lines, command)
	}
	script := strings.Join(lines, "\n")
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "BERTH_") })
	shell := exec.CommandContext(t.Context(), "bash", "-c", script)
	shell.Dir, shell.Env = dir, slices.Concat(inherited, env)
	printed, err := shell.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, printed)
	return string(printed)
}

// followGettingStarted runs the given commands, and then the rest of the page.
func followGettingStarted(t *testing.T, dir string, install []string, env ...string) (printed string) {
	t.Helper()
	printed = typeIn(t, dir, slices.Concat(install, walkThrough(t)), env...)
	shown := codeBlocks(t, gettingStarted, "text")
	require.NotEmpty(t, shown)
	for _, output := range shown {
		assert.Contains(t, printed, output)
	}
	return printed
}

func TestTheCommandsOfGettingStartedWork(t *testing.T) {
	programs, err := filepath.Abs(filepath.Dir(binary))
	require.NoError(t, err)
	followGettingStarted(t, t.TempDir(), nil, "PATH="+programs+":"+os.Getenv("PATH"))
}

func TestTheCommandsOfTheReadmeWork(t *testing.T) {
	require.NotEmpty(t, codeBlocks(t, "README.md", "sh"))
	_, commands := commandsOf(t, "README.md")
	// "make test" would run this test again, so make only says what it would do.
	at := slices.IndexFunc(commands, func(command string) bool { return strings.HasPrefix(command, "make test ") })
	require.NotEqual(t, -1, at)
	commands[at] = "make --dry-run test"

	printed := typeIn(t, checkoutRoot, commands, "BERTH_DATA="+t.TempDir())

	assert.Regexp(t, `(?m)^go test .* \./\.\.\.$`, printed)
	assert.Regexp(t, welcomeLink, printed)
	assert.Contains(t, printed, "You said: Is anybody there?")
}
