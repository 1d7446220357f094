package openclaw_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/provider"
)

func TestTheFormOffersTheModelsOfTheInstalledCatalog(t *testing.T) {
	root := filepath.Dir(launch(t, specFor(`{}`, compatible)).Command[1])

	for _, kind := range []provider.Kind{provider.OpenAI, provider.Anthropic} {
		encoded, err := os.ReadFile(filepath.Join(root, "dist", "extensions", string(kind), "openclaw.plugin.json"))
		require.NoError(t, err)
		var manifest struct {
			ModelCatalog struct {
				Providers map[provider.Kind]struct {
					Models []struct{ ID, Name, Status string }
				}
			}
		}
		require.NoError(t, json.Unmarshal(encoded, &manifest))

		var current []provider.Model
		for _, model := range manifest.ModelCatalog.Providers[kind].Models {
			if model.Status != "deprecated" {
				current = append(current, provider.Model{ID: model.ID, Name: model.Name})
			}
		}
		assert.Equal(t, current, kind.Models())
	}
}
