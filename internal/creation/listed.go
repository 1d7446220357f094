package creation

import (
	"strings"

	"berth/internal/plugin"
)

// listed is a plugin with the text that a search looks in.
type listed struct {
	plugin.Entry
	text searchText
}

// searchable leaves out the marketplace that ends an ID, which every hosted plugin would match.
func searchable(entries []plugin.Entry) []listed {
	all := make([]listed, len(entries))
	for i, e := range entries {
		name, _, _ := strings.Cut(e.ID, "@")
		all[i] = listed{e, newSearchText(e.Name + "\n" + name + "\n" + e.Description)}
	}
	return all
}

// searchText has a bit set for each run of three bytes in it, which rules out
// most of a catalogue's descriptions without reading them.
type searchText struct {
	lower string
	runs  [16]uint64
}

func newSearchText(text string) searchText {
	t := searchText{lower: strings.ToLower(text)}
	for i := 2; i < len(t.lower); i++ {
		bit := (uint(t.lower[i-2])*961 + uint(t.lower[i-1])*31 + uint(t.lower[i])) % uint(64*len(t.runs))
		t.runs[bit/64] |= 1 << (bit % 64)
	}
	return t
}

func (t *searchText) contains(part *searchText) bool {
	for i, wanted := range &part.runs {
		if wanted&^t.runs[i] != 0 {
			return false
		}
	}
	return strings.Contains(t.lower, part.lower)
}
