package slack

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"berth/internal/configuration"
	"berth/internal/naming"
)

const (
	pageSize = 50
	// maxName is Slack's own limit, in characters.
	maxName = 80
)

// entry is a candidate with the folded text that finds it.
type entry struct {
	Candidate
	text  string
	pairs uint64
}

// pairsIn sets one bit for each pair of neighbouring bytes in words. A text that
// lacks a bit of the search cannot match, which spares reading most of a list.
func pairsIn(words ...string) (bits uint64) {
	for _, word := range words {
		for i := 1; i < len(word); i++ {
			bits |= 1 << ((word[i-1]*11 + word[i]) % 64)
		}
	}
	return bits
}

// newEntry shows the first of names that is not empty, and is found by any of them.
func newEntry(id string, names ...string) entry {
	for i, name := range names {
		names[i] = tidy(name)
	}
	id = tidy(id)
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	text := fold(strings.Join(names, "\n"))
	return entry{Candidate{id, cmp.Or(cmp.Or(names...), id)}, text, pairsIn(text)}
}

// tidy makes Slack's text one short line that cannot reorder the text around it.
func tidy(text string) string {
	words := strings.FieldsFunc(naming.Shorten(text, maxName), func(r rune) bool {
		return unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Bidi_Control)
	})
	return strings.Join(words, " ")
}

// plainLetters covers what Unicode does not split into a letter and an accent.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ı", "i", "æ", "ae", "œ", "oe", "’", "'")

// fold removes the differences of case and accent.
func fold(text string) string {
	return plainLetters.Replace(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(text))))
}

// search returns a page of the entries that have q's ID or each of its words.
// Those that have the ID, or start with the words, come first.
func search(entries []entry, q Query, offset int) (page []Candidate, more bool) {
	// A search that is no ID is still a name.
	ids, _ := configuration.ParseSlackIDs(q.Kind, q.Search)
	words := strings.Fields(strings.TrimLeft(fold(q.Search), " @#"))
	phrase, pairs, end := strings.Join(words, " "), pairsIn(words...), offset+pageSize

	var best, others []Candidate
	for i := 0; i < len(entries) && len(best) <= end; i++ {
		switch e := &entries[i]; {
		case slices.Contains(ids, e.ID):
			best = append(best, e.Candidate)
		case e.pairs&pairs != pairs:
		case strings.HasPrefix(e.text, phrase):
			best = append(best, e.Candidate)
		case len(others) <= end && containsAll(e.text, words):
			others = append(others, e.Candidate)
		}
	}
	all := slices.Concat(best, others)
	return append([]Candidate{}, all[min(offset, len(all)):min(end, len(all))]...), len(all) > end
}

func containsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
