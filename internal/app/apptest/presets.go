package apptest

import (
	"encoding/json"

	"github.com/stretchr/testify/require"

	"berth/internal/preset"
)

// Preset stores a Preset in the default Namespace. Its template may be JSON5.
func (b *Berth) Preset(name, template string) preset.Preset {
	b.tb.Helper()
	created, err := b.Presets.Create(b.tb.Context(), b.Admin, b.Namespace, preset.Input{Name: name, Template: json.RawMessage(template)})
	require.NoError(b.tb, err)
	return created
}
