package agent

import (
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/harness"
)

// Me stands for the actor as [Filter.Owner].
const Me = "me"

// Filter chooses and orders the Agents of a list. The zero value is all of them, by name.
type Filter struct {
	// Search matches part of a name, or a whole ID.
	Search  string
	Status  Status
	Harness harness.ID
	// Owner is the ID, email or name of someone who was given that Role on the Agent, or [Me].
	Owner        string
	OlderRuntime bool
	Sort         Sort
}

// Sort is the order of a list.
type Sort string

// The orders of a list.
const (
	ByName         Sort = "name"
	ByNameReversed Sort = "-name"
	OldestFirst    Sort = "created"
	NewestFirst    Sort = "-created"
)

// Sorts lists every Sort, the usual one first.
func Sorts() []Sort { return []Sort{ByName, ByNameReversed, NewestFirst, OldestFirst} }

var sortLabels = map[Sort]string{ByName: "Name, A to Z", ByNameReversed: "Name, Z to A", NewestFirst: "Newest first", OldestFirst: "Oldest first"}

// Label is the order for people.
func (s Sort) Label() string { return sortLabels[s] }

// Narrows reports whether anything but the search leaves Agents out.
func (f Filter) Narrows() bool {
	return f.Status != "" || f.Harness != "" || strings.TrimSpace(f.Owner) != "" || f.OlderRuntime
}

var underscorer = strings.NewReplacer(" ", "_", "-", "_")

// Tidy forgives the case and spacing of what was typed, so that "Not deployed" is a Status.
func (f Filter) Tidy() Filter {
	f.Search, f.Owner = strings.TrimSpace(f.Search), strings.TrimSpace(f.Owner)
	f.Status = Status(underscorer.Replace(lowered(f.Status)))
	f.Harness, f.Sort = harness.ID(lowered(f.Harness)), Sort(lowered(f.Sort))
	return f
}

func lowered[Word ~string](w Word) string { return strings.ToLower(strings.TrimSpace(string(w))) }

func (f Filter) check() error {
	return fault.Join(
		oneOf("/status", "Status", f.Status, Statuses()),
		oneOf("/harness", "Harness", f.Harness, []harness.ID{harness.OpenClaw, harness.Codex}),
		oneOf("/sort", "Sort", f.Sort, Sorts()),
	)
}

func oneOf[Word ~string](path, label string, given Word, known []Word) error {
	if given == "" || slices.Contains(known, given) {
		return nil
	}
	words := make([]string, len(known))
	for i, word := range known {
		words[i] = string(word)
	}
	return fault.Invalid(path, "%s must be one of %s", label, strings.Join(words, ", "))
}
