package jsondoc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/jsondoc"
)

func TestDerivedValuesKeepOrderAndDigitsAndLeaveTheirSourceAlone(t *testing.T) {
	const text = `{"z":1.10,"list":[1,2,3],"a":{"b":9007199254740993}}`
	doc, err := jsondoc.Parse(text)
	require.NoError(t, err)
	root, word := doc.Root(), jsondoc.NewString(`"é"`)
	withoutOdd := func(path jsondoc.Path, v *jsondoc.Value) *jsondoc.Value {
		if at := path.String(); at == "list[0]" || at == "list[2]" {
			return nil
		}
		return v
	}

	for want, got := range map[string]*jsondoc.Value{
		`{"z":{"y":"\"é\""},"list":[1,2,3],"a":{"b":9007199254740993}}`: root.With(jsondoc.Path{"z", "y"}, word),
		`{"z":1.10,"list":[1,3],"a":{"b":9007199254740993}}`:            root.With(jsondoc.Path{"list", "1"}, nil).With(jsondoc.Path{"no", "such"}, nil),
		`{"z":1.10,"list":[2],"a":{"b":9007199254740993}}`:              root.Rewrite(withoutOdd),
		`{"z":1.10,"list":[1,2,3,1,2,3],"a":"\"é\""}`:                   jsondoc.Merge(root, root.With(jsondoc.Path{"a"}, word)),
		text: root,
	} {
		assert.Equal(t, want, string(got.JSON()))
	}
}
