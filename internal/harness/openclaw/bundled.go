package openclaw

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"berth/internal/plugin"
)

// manifest is what a bundled plugin declares without being run.
type manifest struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Contracts   struct {
		Tools []string `json:"tools"`
	} `json:"contracts"`
}

// Plugins implements [harness.Harness]. Manifests name their tools, and do not
// describe them.
func (h *Harness) Plugins() ([]plugin.Entry, error) {
	manifests, err := h.manifests()
	if err != nil {
		return nil, err
	}
	entries := make([]plugin.Entry, len(manifests))
	for i, m := range manifests {
		entries[i] = plugin.Entry{ID: m.ID, Origin: plugin.Bundled, Name: cmp.Or(m.Name, m.ID), Description: m.Description}
		for _, tool := range m.Contracts.Tools {
			entries[i].Tools = append(entries[i].Tools, plugin.Tool{ID: tool})
		}
	}
	return entries, nil
}

// manifests reads the bundled plugins on first use, in order of ID. A failure
// is not kept, so that an install made later is found.
func (h *Harness) manifests() ([]manifest, error) {
	if known := h.bundled.Load(); known != nil {
		return *known, nil
	}
	installed, err := h.installation()
	if err != nil {
		return nil, err
	}
	manifests, err := readManifests(os.DirFS(npmPackage.Root(installed.dir)))
	if err != nil {
		return nil, fmt.Errorf("list OpenClaw's plugins: %w", err)
	}
	h.bundled.Store(&manifests)
	return manifests, nil
}

func readManifests(root fs.FS) ([]manifest, error) {
	files, err := fs.Glob(root, "dist/extensions/*/openclaw.plugin.json")
	if err != nil {
		return nil, err
	}
	manifests := make([]manifest, len(files))
	for i, file := range files {
		// Half of the plugins are described only as npm packages.
		var npm struct {
			Description string `json:"description"`
		}
		if err := readJSON(root, path.Join(path.Dir(file), "package.json"), &npm); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		manifests[i].Description = npm.Description
		if err := readJSON(root, file, &manifests[i]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(manifests, func(a, b manifest) int { return cmp.Compare(a.ID, b.ID) })
	return manifests, nil
}

func readJSON(root fs.FS, name string, into any) error {
	encoded, err := fs.ReadFile(root, name)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}
