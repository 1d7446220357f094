package syntax_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/manifest/syntax"
)

func FuzzAFileIsRefusedOrSurvivesBeingWrittenAgain(f *testing.F) {
	f.Add("name: Café\nbig: 9007199254740993\ntext: |\n  a\n\n  b\n---\non: true\n")
	f.Add("base: &b {a: [1, ~, '010']}\nother:\n  <<: *b\n  ? key\n  : \"\\u2028\"\n")
	f.Add("[{a: 'b', /* c */ d: [{}, []]}]")
	f.Add("a:\n\tb: [")
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := new(syntax.Reader).Read("team.yaml", text)
		if err != nil {
			require.False(t, fault.Is(err, fault.Internal), "%v", err)
			require.True(t, strings.HasPrefix(fault.From(err).Message, "team.yaml"))
			return
		}
		for _, document := range documents {
			require.True(t, json.Valid(document.JSON), "%s", document.JSON)
			require.Regexp(t, `^team.yaml:[1-9]`, document.Where("/a/0/b"))
			// An export is an object with members, and has passed these checks.
			if doc, err := jsondoc.Parse(string(document.JSON)); err != nil || doc.Root().Kind() != jsondoc.Object || len(doc.Root().Children()) == 0 {
				continue
			}
			written, err := syntax.YAML([]json.RawMessage{document.JSON})
			require.NoError(t, err)
			again, err := read("team.yaml", written)
			require.NoError(t, err, written)
			require.Len(t, again, 1)
			require.JSONEq(t, string(document.JSON), again[0], written)
		}
	})
}
