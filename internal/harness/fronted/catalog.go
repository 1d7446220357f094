package fronted

import (
	"encoding/json"
	"path"

	"berth/internal/compute"
)

// writeCatalog saves the model catalog of the Codex in $2 as $1, less the key
// for collaboration modes, and becomes the command that begins at $2.
const writeCatalog = `"$2" debug models --bundled | sed 's/"collaboration_modes":/"unused":/g' > "$1" && shift && exec "$@"`

// heedingTheGateway returns the command of a Codex that passes on SOUL.md,
// IDENTITY.md and USER.md. The gateway sends them as the instructions of a
// collaboration mode, which Codex drops where its catalog has its own for the
// model, as it has for GPT-6.
func heedingTheGateway(codex []string, at compute.Placement) ([]string, error) {
	catalog := path.Join(at.Temp, "codex-models.json")
	quoted, err := json.Marshal(catalog) // TOML spells a string as JSON does.
	if err != nil {
		return nil, err
	}
	command := append([]string{"/bin/sh", "-c", writeCatalog, "sh", catalog}, codex...)
	return append(command, "--config", "model_catalog_json="+string(quoted)), nil
}
