package configuration

import (
	"slices"
	"strings"

	"berth/internal/jsondoc"
)

// MaxFallbacks is the most fallback models of one provider that
// [Document.WithFallbacks] will rework.
const MaxFallbacks = 16

// Fallbacks lists the IDs of the named provider's fallback models, in order.
func (d Document) Fallbacks(name string) []string {
	ids, _ := d.fallbacksOf(name)
	return ids
}

func (d Document) fallbacksOf(name string) (ids []string, indexes []int) {
	for i, ref := range d.at(fallbacksPath).Children() {
		if id, ok := strings.CutPrefix(ref.Text(), name+"/"); ok {
			ids, indexes = append(ids, id), append(indexes, i)
		}
	}
	return ids, indexes
}

// WithFallbacks makes ids the named provider's fallback models. They take the
// places of the old ones, and other providers' fallbacks stay where they are.
func (d Document) WithFallbacks(name string, ids []string) (Document, error) {
	old, places := d.fallbacksOf(name)
	switch {
	case slices.Equal(old, ids):
		return d, nil
	case !isArrayOf(d.at(fallbacksPath), isString):
		return Document{}, refuseAt(fallbacksPath, "%s must be an array of strings. Make it one, or remove it", fallbacksPath)
	case max(len(old), len(ids)) > MaxFallbacks:
		return Document{}, refuseAt(fallbacksPath, "%s has more than %d models of one provider. Change them in the JSON", fallbacksPath, MaxFallbacks)
	}

	edit := d.source.Edit()
	ensureAgents(edit)
	if model := d.at(modelPath); model.Kind() == jsondoc.String {
		edit.Set(modelPath, map[string]string{"primary": model.Text()})
	}
	for i, id := range ids {
		if i < len(places) {
			edit.Set(fallbacksPath.Index(places[i]), name+"/"+id)
		} else {
			edit.Append(fallbacksPath, name+"/"+id)
		}
	}
	for i := len(places) - 1; i >= len(ids); i-- {
		edit.Remove(fallbacksPath.Index(places[i]))
	}
	return asDocument(edit.Done())
}
