package repository

import (
	"slices"
	"strings"

	"berth/internal/fault"
)

// Profile is how much an Agent may do to a repository.
type Profile string

// The profiles. Each includes the one before.
const (
	// Read may fetch.
	Read Profile = "git-read"
	// Contribute may also push to branches under the Agent's [BranchPrefix].
	Contribute Profile = "git-write"
	// Full may push anywhere.
	Full Profile = "git-full"
)

// Profiles lists every Profile, from the narrowest.
func Profiles() []Profile { return []Profile{Read, Contribute, Full} }

// BranchPrefix begins the name of each branch that is an Agent's own.
func BranchPrefix(agentID string) string { return "berth/" + agentID + "/" }

// Label is the profile's name for people.
func (p Profile) Label() string {
	return map[Profile]string{Read: "Read", Contribute: "Contribute", Full: "Full"}[p]
}

// Summary says what the profile allows.
func (p Profile) Summary() string {
	return map[Profile]string{
		Read:       "Fetch only",
		Contribute: "Fetch, and push to the Agent's own branches",
		Full:       "Fetch, and push to any branch or tag",
	}[p]
}

// Exceeds reports whether p allows more than other. The empty Profile allows nothing.
func (p Profile) Exceeds(other Profile) bool {
	return slices.Index(Profiles(), p) > slices.Index(Profiles(), other)
}

// within returns p, or limit if that is narrower.
func (p Profile) within(limit Profile) Profile {
	if p.Exceeds(limit) {
		return limit
	}
	return p
}

// among returns the widest of allowed that does not exceed p, if there is one.
func (p Profile) among(allowed []Profile) (widest Profile) {
	for _, each := range allowed {
		if each.Exceeds(widest) && !each.Exceeds(p) {
			widest = each
		}
	}
	return widest
}

func (p Profile) check(path string) error {
	if !slices.Contains(Profiles(), p) {
		return fault.Invalid(path, "An access profile must be “%s”, “%s” or “%s”", Read, Contribute, Full)
	}
	return nil
}

func labels(profiles []Profile) string {
	var all []string
	for _, p := range profiles {
		all = append(all, p.Label())
	}
	return strings.Join(all, " or ")
}
