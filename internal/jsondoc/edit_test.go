package jsondoc_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

type edit = func(*jsondoc.Editor)

func set(value any, path ...string) edit { return func(e *jsondoc.Editor) { e.Set(path, value) } }

func add(value any, path ...string) edit { return func(e *jsondoc.Editor) { e.Append(path, value) } }

func remove(path ...string) edit { return func(e *jsondoc.Editor) { e.Remove(path) } }

func rename(key string, path ...string) edit { return func(e *jsondoc.Editor) { e.Rename(path, key) } }

func insertBefore(path ...string) edit {
	return func(e *jsondoc.Editor) { e.InsertBefore(path, "new", 0) }
}

func TestEditsTouchOnlyTheirOwnBytes(t *testing.T) {
	for name, tc := range map[string]struct {
		text string
		edit edit
		want string
	}{
		"replace":                {`{a: /* x */ 'old' /* y */, b: 1.10}`, set("<new>", "a"), `{a: /* x */ "<new>" /* y */, b: 1.10}`},
		"replace with the same":  {`{a: 'same'}`, set("same", "a"), `{a: 'same'}`},
		"raw digits":             {`{a: 0}`, set(json.RawMessage("9007199254740993"), "a"), `{a: 9007199254740993}`},
		"add on one line":        {`{ a: 1 }`, set(2, "b"), `{ a: 1, "b": 2 }`},
		"add to compact text":    {`{"a":1}`, set(2, "b", "c"), `{"a":1,"b":{"c":2}}`},
		"add with tabs":          {"{\n\ta: 1\n}", set(2, "b", "c"), "{\n\ta: 1,\n\t\"b\": {\n\t\t\"c\": 2\n\t}\n}"},
		"add after a remark":     {"{\n  a: 1 // x\n}", set(2, "b"), "{\n  a: 1, // x\n  \"b\": 2\n}"},
		"add after a last comma": {"{\n    a: 1,\n}", set(2, "b"), "{\n    a: 1,\n    \"b\": 2,\n}"},
		"add past a comment":     {"{a: 1 // x\n}", set(2, "b"), "{a: 1, // x\n\"b\": 2\n}"},
		"add a numeric key":      {`{a: 1}`, set(2, "b", "0"), `{a: 1, "b": {"0": 2}}`},
		"fill the root":          {`{}`, set(1, "a"), "{\n  \"a\": 1\n}"},
		"fill beside a comment":  {"{\n  a: { // x\n  }\n}", set(1, "a", "b"), "{\n  a: { // x\n    \"b\": 1\n  }\n}"},
		"fill on one line":       {`{a: []}`, add(1, "a"), `{a: [1]}`},
		"append":                 {"[\n  1\n]", add(2), "[\n  1,\n  2\n]"},
		"append to nothing":      {`{a: 1}`, add(2, "b"), `{a: 1, "b": [2]}`},
		"insert above comments":  {"{\n  a: 1, // x\n  // y\n  b: 2\n}", insertBefore("b"), "{\n  a: 1, // x\n  \"new\": 0,\n  // y\n  b: 2\n}"},
		"insert on one line":     {`{a: 1}`, insertBefore("a"), `{"new": 0, a: 1}`},
		"rename":                 {`{a /* x */: 1, b: 2}`, rename(`q"/`, "a"), `{"q\"/" /* x */: 1, b: 2}`},
		"remove a line":          {"{\n  // x\n  a: 1,\n  b: 2\n}", remove("a"), "{\n  // x\n  b: 2\n}"},
		"remove the last line":   {"{\n  a: 1, // x\n  b: 2\n}", remove("b"), "{\n  a: 1 // x\n}"},
		"remove beside a remark": {"{\n  a: 1, // x\n  b: 2\n}", remove("a"), "{\n  // x\n  b: 2\n}"},
		"remove the first":       {`[1, 2]`, remove("0"), `[2]`},
		"remove the last":        {`[1, 2]`, remove("1"), `[1]`},
		"remove the only one":    {"{\n  a: 1,\n}", remove("a"), `{}`},
		"remove before a remark": {`[1/* x */, 2]`, remove("0"), `[/* x */ 2]`},
		"remove nothing":         {`{a: 1}`, remove("b", "c"), `{a: 1}`},
	} {
		t.Run(name, func(t *testing.T) {
			original := parse(t, tc.text)
			editor := original.Edit()
			tc.edit(editor)
			edited, err := editor.Done()

			require.NoError(t, err)
			assert.Equal(t, tc.want, edited.Text())
			assert.Equal(t, tc.text, original.Text())
		})
	}
}

func TestTheFirstImpossibleEditIsReportedByPath(t *testing.T) {
	for path, impossible := range map[string]edit{
		"/a": set(1, "a", "x", "y"),
		"/b": add(1, "b"),
		"/c": rename("c", "b"),
		"/z": rename("y", "z"),
	} {
		editor := parse(t, `{a: 'text', b: {}, c: []}`).Edit()
		impossible(editor)
		set(1, "c", "later")(editor)
		_, err := editor.Done()

		require.Error(t, err, path)
		assert.Equal(t, path, fault.From(err).Problems()[0].Path)
	}
}
