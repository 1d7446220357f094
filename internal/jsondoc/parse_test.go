package jsondoc_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

func parse(t testing.TB, text string) *jsondoc.Doc {
	t.Helper()
	doc, err := jsondoc.Parse(text)
	require.NoError(t, err)
	return doc
}

var readable = map[string]struct{ text, strict string }{
	"key order":            {`{"b": 1, "a": [true, false, null]}`, `{"b":1,"a":[true,false,null]}`},
	"digits":               {`[9007199254740993, "1190000000000000123", 1.10, -0, 1E+2, 1e-400]`, `[9007199254740993,"1190000000000000123",1.10,-0,1E+2,1e-400]`},
	"comments":             {"// a\n{/* b */ a /* c */ : /* d */ 1 // e\n} // f", `{"a":1}`},
	"bare keys":            {`{$a_1: 1, ключ: 2, \u0061b: 3, null: 4}`, `{"$a_1":1,"ключ":2,"ab":3,"null":4}`},
	"single quotes":        {`{'a"b': 'it\'s <b>'}`, `{"a\"b":"it's <b>"}`},
	"trailing commas":      {`{a: [1,],}`, `{"a":[1]}`},
	"JSON5 numbers":        {`[+1, .5, 5., -.5e3, 5.e2, 0xFF, -0x0, 0x20000000000001]`, `[1,0.5,5,-0.5e3,5e2,255,-0,9007199254740993]`},
	"JSON5 escapes":        {"\"\\x41\\v\\0\\d\\\nz\t\"", `"A\u000b\u0000dz\t"`},
	"JSON escapes":         {`"D:\\data\\\"x\" \/ \u00e9"`, `"D:\\data\\\"x\" \/ \u00e9"`},
	"surrogates":           {`['\ud83e\udd80', "\ud83e"]`, `["🦀","\ud83e"]`},
	"wide spaces":          {"\u00a0[\u20031,\u2028\v2]\f", `[1,2]`},
	"BOM and CRLF":         {"\uFEFF{\r\n a: 1 // x\r\n}\r\n", `{"a":1}`},
	"slashes inside text":  {`["http://x/*y*/"]`, `["http://x/*y*/"]`},
	"empty key and string": {`{'': ''}`, `{"":""}`},
}

func TestJSON5BecomesStrictJSON(t *testing.T) {
	for name, tc := range readable {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tc.strict, string(parse(t, tc.text).JSON()))
		})
	}
}

var malformed = map[string]string{
	"":                           "Line 1, column 1: the text ends too soon. Add a value, such as text in quotes",
	"{\n  a: 1\n  b: 2\n}":       "Line 3, column 3: expected a comma or }",
	"\uFEFF{\r\n  a: 1\r\n  b}":  "Line 3, column 3: expected a comma or }",
	`{"ключ": sk-secret}`:        "Line 1, column 10: expected a value, such as text in quotes",
	"{a: 'sk-secret\n}":          "Line 1, column 5: this string does not end on its line. Add the closing quote",
	`{a: [1`:                     "Line 1, column 7: the text ends too soon. Add a comma or ]",
	`{a 1}`:                      "Line 1, column 4: expected a colon after the key",
	`{,}`:                        "Line 1, column 2: expected a key or }",
	`[1,,]`:                      "Line 1, column 4: expected a value, such as text in quotes",
	`{} {}`:                      "Line 1, column 4: expected nothing more after the outermost value",
	`{/* a}`:                     "Line 1, column 2: this comment never ends. Close it with */",
	`{“a”: 1}`:                   "Line 1, column 2: this is a curly quote. Use a straight one",
	`"C:\users"`:                 `Line 1, column 4: this escape has no meaning. Write \\ for a backslash`,
	`"\1"`:                       `Line 1, column 2: this escape has no meaning. Write \\ for a backslash`,
	`"\`:                         "Line 1, column 1: this string does not end on its line. Add the closing quote",
	`007`:                        "Line 1, column 1: this is not a number that JSON can read. Correct it, or put it in quotes",
	`[1e]`:                       "Line 1, column 2: this is not a number that JSON can read. Correct it, or put it in quotes",
	`0x`:                         "Line 1, column 1: this is not a number that JSON can read. Correct it, or put it in quotes",
	"'a\xff'":                    "Line 1, column 3: this is not UTF-8 text. Save it as UTF-8",
	strings.Repeat("[", 100_000): "Line 1, column 65: values must be nested 64 levels deep or fewer",
}

func TestSyntaxErrorsSayWhereAndWhatWithoutQuoting(t *testing.T) {
	for text, message := range malformed {
		_, err := jsondoc.Parse(text)
		require.EqualError(t, err, message, "%.40q", text)
		assert.True(t, fault.Is(err, fault.InvalidRequest))
	}
}

func TestFlawsAreAllRefusedByPath(t *testing.T) {
	huge := "0x1" + strings.Repeat("0", 300)
	_, err := jsondoc.Parse(`{a: [1, 1e400], "x/y": {k: 1, 'k': 2, "\u006b": 3}, b: -Infinity, c: NaN, d: ` + huge + `}`)

	var paths []string
	for _, problem := range fault.From(err).Problems() {
		paths = append(paths, problem.Path)
	}
	assert.Equal(t, []string{"/a/1", "/x~1y/k", "/b", "/c", "/d"}, paths)
	assert.EqualError(t, err, "The number at a[1] is not finite. Use a number nearer zero")
}

func TestOversizedTextIsRefusedByItsLimit(t *testing.T) {
	_, err := jsondoc.Parse(strings.Repeat(" ", jsondoc.MaxSize) + "1")
	require.ErrorContains(t, err, "4 MiB")

	_, err = jsondoc.Parse("[" + strings.Repeat("0,", jsondoc.MaxValues) + "]")
	require.ErrorContains(t, err, "200000 values")
}

func TestOnlyRealCommentsCount(t *testing.T) {
	assert.True(t, parse(t, "{} // x").HasComments())
	assert.True(t, parse(t, "[/**/]").HasComments())
	assert.False(t, parse(t, `["http://x/*y*/"]`).HasComments())
}

func TestTextIsInThePlainForm(t *testing.T) {
	assert.Equal(t, "{\n}\n", parse(t, "\uFEFF{\r\n}\r").Text())
}

func TestIndentedKeepsDigits(t *testing.T) {
	want := "{\n  \"a\": [\n    9007199254740993,\n    1.10\n  ],\n  \"b\": {}\n}\n"
	assert.Equal(t, want, parse(t, `{"a":[9007199254740993,1.10],"b":{}}`).Indented())
}

func TestLookUpsPassThroughMissingValues(t *testing.T) {
	root := parse(t, `{a: [{b: 'x'}], 'n': 1}`).Root()

	assert.Equal(t, "x", root.At("a", "0", "b").Text())
	assert.Empty(t, root.At("n").Text())
	for _, path := range []jsondoc.Path{{"z", "y"}, {"a", "1"}, {"a", "-1"}, {"a", "b"}, {"n", "0"}} {
		assert.Equal(t, jsondoc.Missing, root.At(path...).Kind(), path)
	}
}

func TestPathsReadLikeJavaScript(t *testing.T) {
	path := jsondoc.Path{"mcp", "@acme/notes.v2", "args", "0"}
	assert.Equal(t, `mcp["@acme/notes.v2"].args[0]`, path.String())
	assert.Equal(t, "/mcp/@acme~1notes.v2/args/0", path.Pointer())
}

func BenchmarkParse(b *testing.B) {
	const text = `{
  // The gateway
  gateway: {controlUi: {enabled: true, allowedOrigins: ["http://127.0.0.1:18789", "http://localhost:18789"]}},
  "agents": {"defaults": {"model": {"primary": "openai/gpt-5.4"}, "models": {"openai/gpt-5.4": {"agentRuntime": {"id": "openclaw"}}}}},
}`
	b.ReportAllocs()
	for b.Loop() {
		if _, err := jsondoc.Parse(text); err != nil {
			b.Fatal(err)
		}
	}
}
