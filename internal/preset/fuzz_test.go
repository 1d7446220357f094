package preset

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"berth/internal/jsondoc"
)

func FuzzEscapedTextAndTypedValuesStayData(f *testing.F) {
	f.Add(`{{ vars.s }}`, `{{ vars.s }}`)
	f.Add(`D:\data\\{{vars.unknown}} {{{ vars. }}}`, `", "other": "$1\`)
	f.Fuzz(func(t *testing.T, text, typed string) {
		if !utf8.ValidString(text) || !utf8.ValidString(typed) {
			return
		}
		template, err := json.Marshal([]string{escape(text), "{{ vars.s }}", "<{{ vars.s }}> " + escape(text)})
		require.NoError(t, err)
		filler := filler{variables: Variables{{Name: "s", Type: String}}, values: map[string]json.RawMessage{"s": quote(typed)}}

		filled, err := jsondoc.Parse(string(filler.fill("values", template)))

		require.Empty(t, filler.problems)
		require.NoError(t, err)
		var texts []string
		require.NoError(t, json.Unmarshal(filled.JSON(), &texts))
		require.Equal(t, []string{text, typed, "<" + typed + "> " + text}, texts)
	})
}
