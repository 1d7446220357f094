package openclaw

import (
	"cmp"
	"slices"
)

// likeliest reduces the problems that a value at the given depth has with each
// of a schema's alternatives to those with the one that its author meant.
func likeliest(alternatives [][]problem, depth int) []problem {
	if len(alternatives) == 0 {
		// The value fits several alternatives, and OpenClaw takes the first.
		return nil
	}
	best := slices.MinFunc(alternatives, func(a, b []problem) int {
		return cmp.Or(cmp.Compare(distance(a, depth), distance(b, depth)), cmp.Compare(len(a), len(b)))
	})
	// Where equally likely alternatives each want another value for one key,
	// the author needs to hear of them all.
	merged := slices.Clone(best)
	for _, rival := range alternatives {
		if distance(rival, depth) == distance(best, depth) {
			for i := range merged {
				merged[i].widen(rival)
			}
		}
	}
	return merged
}

// How far a value is from one alternative.
const (
	// flawed: it is that alternative, with mistakes inside.
	flawed = iota
	// otherVariant: a key such as "source" says that it is another.
	otherVariant
	// otherShape: the value itself has another type, or is another constant.
	otherShape
)

func distance(problems []problem, depth int) int {
	furthest := flawed
	for _, p := range problems {
		switch {
		case len(p.path) == depth && len(p.allowed) > 0:
			return otherShape
		case len(p.path) == depth+1 && p.literal && len(p.allowed) == 1:
			furthest = otherVariant
		}
	}
	return furthest
}

// widen adds what others allow at the same path to what p allows.
func (p *problem) widen(others []problem) {
	for _, other := range others {
		if len(p.allowed) == 0 || !slices.Equal(p.path, other.path) {
			continue
		}
		for _, choice := range other.allowed {
			if !slices.Contains(p.allowed, choice) {
				p.allowed = append(slices.Clip(p.allowed), choice)
			}
		}
	}
}
