package jsondoc_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/jsondoc"
)

func seed(f *testing.F) {
	f.Helper()
	for _, tc := range readable {
		f.Add(tc.text)
		f.Add(tc.strict)
	}
	for text := range malformed {
		f.Add(text)
	}
	f.Add("{\n  a: [ // x\n  ], b: {c: 1 /* y */ , // z\n},\n  // w\n  d: [1\n, 2 // v\u2028]\n}")
}

func decode(t *testing.T, strict []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(strict))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value))
	return value
}

func FuzzParseAgreesWithEncodingJSON(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		var compact bytes.Buffer
		isStrict := utf8.ValidString(text) && json.Compact(&compact, []byte(text)) == nil

		doc, err := jsondoc.ParseFlawed(text)
		if err != nil {
			require.True(t, !isStrict || strings.Contains(err.Error(), "or fewer"), "strict JSON was refused: %v", err)
			return
		}
		if doc.Flaws() != nil {
			return
		}
		if isStrict {
			assert.Equal(t, compact.String(), string(doc.JSON()))
		}
		require.True(t, json.Valid(doc.JSON()))
		assert.Equal(t, string(doc.JSON()), string(parse(t, doc.Indented()).JSON()))
		doc.Root().Walk(func(_ jsondoc.Path, v *jsondoc.Value) bool {
			if v.Kind() == jsondoc.String {
				assert.Equal(t, decode(t, v.JSON()), v.Text())
			}
			return true
		})
	})
}

func FuzzEditsAgreeWithEditsOfDecodedValues(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := jsondoc.Parse(text)
		if err != nil || len(text) > 500 {
			return
		}
		doc.Root().Walk(func(path jsondoc.Path, v *jsondoc.Value) bool {
			if v.At("new") == nil {
				checkEditsInside(t, doc, slices.Clone(path))
			}
			return true
		})
	})
}

func checkEditsInside(t *testing.T, doc *jsondoc.Doc, path jsondoc.Path) {
	t.Helper()
	after := func(change edit) any {
		editor := doc.Edit()
		change(editor)
		edited, err := editor.Done()
		require.NoError(t, err)
		return decode(t, edited.Root().At(path...).JSON())
	}

	const zero = json.Number("0")
	switch before := decode(t, doc.Root().At(path...).JSON()).(type) {
	case []any:
		assert.Equal(t, slices.Concat(before, []any{zero}), after(add(0, path...)))
		for i := range before {
			assert.Equal(t, slices.Delete(slices.Clone(before), i, i+1), after(remove(path.Index(i)...)))
		}
	case map[string]any:
		grown := maps.Clone(before)
		grown["new"] = zero
		assert.Equal(t, grown, after(set(0, path.To("new")...)))
		for key := range before {
			shrunk := maps.Clone(before)
			delete(shrunk, key)
			assert.Equal(t, shrunk, after(remove(path.To(key)...)))
			assert.Equal(t, grown, after(insertBefore(path.To(key)...)))
		}
	}
}
