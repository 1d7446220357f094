package draft

import (
	"slices"
	"strings"

	"berth/internal/configuration"
	"berth/internal/plaintext"
)

// SetFallbacks is typing IDs of the current provider's models, separated by
// commas or lines.
type SetFallbacks struct{ Text string }

func (a SetFallbacks) apply(d Draft) (Draft, error) {
	d.Fallbacks = plaintext.Normalize(a.Text)
	return d.settleFallbacks()
}

func (d Draft) settleFallbacks() (Draft, error) {
	// Both sides pass through the same split, so that a list which this input
	// cannot spell, such as one with a repeat, stays until the input changes.
	ids, written := splitIDs(d.Fallbacks), splitIDs(joinIDs(d.lastGoodDocument().Fallbacks(d.ProviderName)))
	if slices.Equal(ids, written) {
		return d, nil
	}
	if len(ids) > configuration.MaxFallbacks {
		return d, refuse(FieldFallbacks, "Enter %d fallback models or fewer", configuration.MaxFallbacks)
	}
	for _, id := range ids {
		if err := checkModelID(FieldFallbacks, id); err != nil {
			return d, err
		}
	}
	return d.rewrite(func(doc configuration.Document) (configuration.Document, error) {
		return doc.WithFallbacks(d.ProviderName, ids)
	})
}

// splitIDs returns each ID in text once, in order.
func splitIDs(text string) []string {
	var ids []string
	seen := map[string]bool{"": true}
	for id := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if id = strings.TrimSpace(id); !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids
}

func joinIDs(ids []string) string { return strings.Join(ids, ", ") }
