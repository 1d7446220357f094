package logs_test

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/logs"
	"berth/internal/fault"
	"berth/internal/redact"
)

func newLog(t *testing.T) *os.Root {
	t.Helper()
	dir, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { dir.Close() })
	return dir
}

func read(t *testing.T, dir *os.Root, cursor string) compute.LogPage {
	t.Helper()
	page, err := logs.Read(dir, cursor)
	require.NoError(t, err)
	return page
}

// recordNumbered records the lines from first up to end, each of width bytes.
func recordNumbered(t *testing.T, dir *os.Root, first, end, width int) {
	t.Helper()
	var output strings.Builder
	for n := first; n < end; n++ {
		fmt.Fprintf(&output, "%*d\n", width-1, n)
	}
	require.NoError(t, logs.Record(dir, redact.New(), strings.NewReader(output.String())))
}

// follow reads to the end of the log, and checks that the lines are numbered
// without a gap.
func follow(t *testing.T, dir *os.Root, cursor string) (first, last int) {
	t.Helper()
	var numbers []int
	for page := read(t, dir, cursor); len(page.Lines) > 0; page = read(t, dir, page.Cursor) {
		require.LessOrEqual(t, len(page.Lines), logs.MaxPageLines)
		for _, line := range page.Lines {
			n, err := strconv.Atoi(strings.TrimSpace(line))
			require.NoError(t, err)
			numbers = append(numbers, n)
		}
	}
	require.NotEmpty(t, numbers)
	for i, n := range numbers {
		require.Equal(t, numbers[0]+i, n)
	}
	return numbers[0], numbers[len(numbers)-1]
}

func TestOutputIsCleanedHoweverItIsSplit(t *testing.T) {
	secrets := redact.New("sk-demo-41", "BEGIN\r\nKEY\r\nEND")
	nearlyFull := strings.Repeat("x", logs.MaxLineBytes-len("sk-demo"))
	for name, test := range map[string]struct {
		output string
		want   []string
	}{
		"a last line with no end":    {"one\n\ntwo", []string{"one", "", "two"}},
		"colours":                    {"\x1b[1;31mred\x1b[0m\tplain\x1b(B\r\n", []string{"red\tplain"}},
		"titles and links":           {"\x1b]0;title\a\x1b]8;;link\x1b\\text\n", []string{"text"}},
		"an escape that never ends":  {"a\x1b]0;title\nb\n", []string{"a", "b"}},
		"controls and invalid bytes": {"a\x00\b\u009b\xff翻\n", []string{"a\ufffd\ufffd翻"}},
		"a Secret":                   {"key=sk-demo-41;\n", []string{"key=[redacted];"}},
		"a Secret around an escape":  {"sk-\x1b[1mdemo-41\n", []string{"[redacted]"}},
		"a Secret of short lines":    {"<BEGIN\r\nKEY\r\nEND>\n", []string{"<[redacted]>"}},
		"a Secret across the cut":    {nearlyFull + "sk-demo-41 and more\nnext\n", []string{nearlyFull + "[red…", "next"}},
		"a character across the cut": {strings.Repeat("翻", 5000), []string{strings.Repeat("翻", (logs.MaxLineBytes-3)/3) + "…"}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, output := range []io.Reader{strings.NewReader(test.output), iotest.OneByteReader(strings.NewReader(test.output))} {
				dir := newLog(t)
				require.NoError(t, logs.Record(dir, secrets, output))
				assert.Equal(t, test.want, read(t, dir, "").Lines)
			}
		})
	}
}

func TestAnEmptyCursorGivesTheLatestWholeLines(t *testing.T) {
	for _, width := range []int{10, 1000} {
		dir := newLog(t)
		recordNumbered(t, dir, 0, 600, width)

		latest := read(t, dir, "")

		assert.Len(t, latest.Lines[0], width-1)
		first, last := follow(t, dir, "")
		assert.Positive(t, first)
		assert.Equal(t, 599, last)
		assert.Empty(t, read(t, dir, latest.Cursor).Lines)
	}
}

func TestACursorSurvivesRotationAndRestarts(t *testing.T) {
	dir := newLog(t)
	recordNumbered(t, dir, 0, 10, 100)
	cursor := read(t, dir, "").Cursor

	recordNumbered(t, dir, 10, 12_000, 100)

	first, last := follow(t, dir, cursor)
	assert.Equal(t, 10, first)
	assert.Equal(t, 11_999, last)
}

func TestALogKeepsOnlyItsNewestLines(t *testing.T) {
	const width, count = 4000, 1500
	dir := newLog(t)

	recordNumbered(t, dir, 0, count, width)

	entries, err := fs.ReadDir(dir.FS(), ".")
	require.NoError(t, err)
	size := 0
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		size += int(info.Size())
	}
	assert.LessOrEqual(t, size, logs.MaxBytes)
	first, last := follow(t, dir, "0")
	assert.Equal(t, count-size/width, first)
	assert.Equal(t, count-1, last)
}

func TestACursorFromAnotherLogGivesTheLatestLines(t *testing.T) {
	dir := newLog(t)
	recordNumbered(t, dir, 0, 2, 2)

	assert.Equal(t, []string{"0", "1"}, read(t, dir, "999999").Lines)
}

func TestAMalformedCursorIsRefused(t *testing.T) {
	for _, cursor := range []string{"-1", "../x", "99999999999999999999"} {
		_, err := logs.Read(newLog(t), cursor)
		assert.True(t, fault.Is(err, fault.InvalidRequest), cursor)
	}
}

func TestOutputIsDrainedWhenItCannotBeStored(t *testing.T) {
	dir := newLog(t)
	require.NoError(t, os.Remove(dir.Name()))
	output := strings.NewReader(strings.Repeat("line\n", 50_000))

	require.Error(t, logs.Record(dir, redact.New(), output))

	assert.Zero(t, output.Len())
}
