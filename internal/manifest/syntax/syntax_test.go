package syntax_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/manifest/syntax"
	"berth/internal/terminal"
)

func read(file, text string) (documents []string, _ error) {
	found, err := new(syntax.Reader).Read(file, text)
	for _, d := range found {
		documents = append(documents, string(d.JSON))
	}
	return documents, err
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	t.Parallel()
	want := []string{`{"name":"Café 🦀","big":9007199254740993,"id":"1190000000000000123","price":1.10,"text":"a\nb\n"}`, `{"on":true,"none":null}`}
	const clean = "name: Café 🦀\nbig: 9007199254740993\nid: '1190000000000000123'\nprice: 1.10\ntext: |\n  a\n  b\n---\non: true\nnone:\n"
	const json5 = "// Ours\n[{name: 'Caf\\u00e9 🦀', big: 9007199254740993, id: '1190000000000000123', price: 1.10, text: 'a\\nb\\n',}, /* two */ {on: true, none: null},]"
	for name, text := range map[string]string{
		"clean":              clean,
		"CRLF and a mark":    "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments":           "# Ours\n---\n" + strings.Replace(clean, "1.10", "1.10 # each", 1) + "...\n---\n# Nothing yet\n",
		"a list":             "- {name: Café 🦀, big: 9007199254740993, id: !!str 1190000000000000123, price: 1.10, text: \"a\\nb\\n\",}\n- {on: True, none: ~}",
		"anchors and merges": "<<: [&a {name: Café 🦀, big: 0}, {name: Other}]\n" + strings.SplitN(clean, "\n", 2)[1],
		"JSON5":              json5,
		"JSON5 from Windows": "\uFEFF" + strings.ReplaceAll(json5, "\n", "\r\n"),
	} {
		got, err := read("standard input", text)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}

	got, err := read("a.yml", "{a: &x [1, b], c: *x, day: 2026-01-02, '<<': yes}")
	require.NoError(t, err)
	assert.Equal(t, []string{`{"a":[1,"b"],"c":[1,"b"],"day":"2026-01-02","<<":"yes"}`}, got)
}

func TestARefusalNamesTheLineAndTheCauseButNoValue(t *testing.T) {
	t.Parallel()
	const above = "a:\n  b: 1\n  c: 2\n"
	for text, want := range map[string]string{
		"\td: hunter2":         "f:4: .*not tabs",
		" d: hunter2":          "f:4: .*Check the indentation",
		"d: hunter2: x":        "f:4: .*holds a colon",
		"d:\u00a0hunter2":      "f:4: .*no-break space",
		"d: 'hunter2":          "f:4: .*Close the quotes",
		"d: [hunter2":          "f:4: .*Close the bracket",
		`d: "C:\hunter2"`:      "f:4: .*Double the backslash",
		"d: hunter2\x1b":       "f:4: .*invisible",
		"d: *hunter2":          "f:4: No anchor",
		"d: !env hunter2":      "f:4: .*no YAML tags",
		"d: 0123":              "f:4: .*plain decimal",
		"d: .inf":              "f:4: .*plain decimal",
		"d: {{ hunter2 }}":     "f:4: A key must be text",
		"a: hunter2":           "f:4: This key is also on line 1",
		"<<: hunter2":          "f:4: Follow << with",
		"d: &loop {e: *loop}":  "f:4: .*inside its own anchor",
		"d: &loop {<<: *loop}": "f:4: .*inside its own anchor",
	} {
		_, err := read("f", above+text+"\nz: 1\n")
		require.True(t, fault.Is(err, fault.InvalidRequest), "%q: %v", text, err)
		assert.Regexp(t, "^"+want, err.Error())
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for text, want := range map[string]string{
		"{\na: 1\nb: 2}":   "f.json: Line 3",
		"[{\na: NaN}]":     "f.json:2: The number",
		"```json\n{}\n```": "f.json:1: This is a block of Markdown",
	} {
		_, err := read("f.json", text)
		require.ErrorContains(t, err, want)
	}
}

func TestAPointerLeadsToItsLineOrTheNearestAbove(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"base: &base\n  a/b:\n    - x\n    - y\nmine:\n  <<: *base\n", "{mine: {\n'a/b': [\n1,\n2]}}"} {
		documents, err := new(syntax.Reader).Read("f", text)
		require.NoError(t, err)
		assert.Equal(t, "f:4", documents[0].Where("/mine/a~1b/1"))
		assert.Equal(t, "f:2", documents[0].Where("/mine/a~1b/7/deeper"))
		assert.Equal(t, "f:1", documents[0].Where(""))
	}
}

func TestFilesThatWouldNeverEndAreRefused(t *testing.T) {
	t.Parallel()
	bomb := func(level string) string {
		levels := []string{"l0: &l0 {a: b}\n"}
		for i := range 20 {
			levels = append(levels, fmt.Sprintf(level, i+1, i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 9)))
		}
		return strings.Join(levels, "")
	}
	for name, c := range map[string]struct{ text, limit string }{
		"oversized":       {strings.Repeat("#", syntax.MaxSize+1), "4 MiB"},
		"aliases":         {bomb("l%d: &l%d [%s]\n"), "200000 values"},
		"merges":          {bomb("l%d: &l%d {<<: [%s]}\n"), "200000 values"},
		"a long alias":    {"a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 100) + "]", "4 MiB"},
		"countless items": {"a: [" + strings.Repeat("1,", 1<<20) + "]", "200000 values"},
		"nested YAML":     {"a: " + strings.Repeat("[", 20_000), "64 levels"},
		"nested blocks":   {strings.Repeat("- ", 100) + "a", "64 levels"},
		"nested JSON":     {strings.Repeat("[", 1<<20), "64"},
	} {
		_, err := read("f", c.text)
		require.ErrorContains(t, err, c.limit, name)
	}
}

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom([]string{
		"\n", "\n", "\n", " ", " ", "\t", "a", "b", "é", "🦀", ":", "#", "-", "---", "...", "'", `"`, `\`, "<<", "null", "No", "1", "e3", "0x1F", "*", "&", "|", ",", "?",
		"\r", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\u202e", "\uFEFF", strings.Repeat("k", 1100),
	})
	text := rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(pieces, 0, 7).Draw(t, "pieces"), "") })
	var value func(depth int) *rapid.Generator[any]
	value = func(depth int) *rapid.Generator[any] {
		choices := []*rapid.Generator[any]{text.AsAny(), rapid.SampledFrom([]any{nil, true, json.Number("-1.10e40"), json.Number("123456789012345678901234567890")})}
		if depth > 0 {
			choices = append(choices, rapid.SliceOfN(value(depth-1), 0, 3).AsAny(), rapid.MapOfN(text, value(depth-1), 0, 3).AsAny())
		}
		return rapid.OneOf(choices...)
	}
	rapid.Check(t, func(t *rapid.T) {
		document, err := json.Marshal(rapid.MapOfN(text, value(3), 1, 5).Draw(t, "document"))
		require.NoError(t, err)
		for file, write := range map[string]func([]json.RawMessage) (string, error){"a.yaml": syntax.YAML, "a.json": syntax.JSON} {
			written, err := write([]json.RawMessage{document, document})
			require.NoError(t, err)
			require.Equal(t, terminal.Clean(written), written)
			got, err := read(file, written)
			require.NoError(t, err, written)
			require.Len(t, got, 2, written)
			require.Equal(t, leaves(t, string(document)), leaves(t, got[1]), written)
		}
	})
}

// leaves lists a document's values in order, whatever the escapes in its strings.
func leaves(t *rapid.T, text string) (all []string) {
	doc, err := jsondoc.Parse(text)
	require.NoError(t, err)
	doc.Root().Walk(func(path jsondoc.Path, v *jsondoc.Value) bool {
		if v.Kind() == jsondoc.String {
			all = append(all, fmt.Sprintf("%q %q", []string(path), v.Text()))
		} else if len(v.Children()) == 0 {
			all = append(all, fmt.Sprintf("%q %s", []string(path), v.JSON()))
		}
		return true
	})
	return all
}
