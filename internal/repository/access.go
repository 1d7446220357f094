package repository

import (
	"cmp"
	"slices"
	"strconv"

	"berth/internal/fault"
	"berth/internal/naming"
)

// AccessPath is the field of an Agent that holds its [Access].
const AccessPath = "/repositoryAccess"

// MaxPerAgent is how many repositories one Agent can have.
const MaxPerAgent = 16

// Access is the repositories that an Agent asks for.
type Access struct {
	DefaultProfile Profile  `json:"defaultProfile,omitempty" doc:"For each repository without a profile of its own. It is git-read if left out."`
	Repositories   []Choice `json:"repositories"`
}

// Choice is one repository of an [Access].
type Choice struct {
	Ref string `json:"repositoryRef"`
	// Profile is empty to follow the default.
	Profile Profile `json:"profile,omitempty"`
}

// Option is a repository as it is offered to someone who creates an Agent.
type Option struct {
	Ref             string    `json:"repositoryRef"`
	DisplayName     string    `json:"displayName"`
	AllowedProfiles []Profile `json:"allowedProfiles"`
}

// Binding is a [Choice] resolved: one registered repository and one profile.
type Binding struct {
	RepositoryID string  `json:"repositoryId"`
	Ref          string  `json:"repositoryRef"`
	Profile      Profile `json:"profile"`
}

// Complete fills in what may be left out. A nil Access asks for nothing.
func (a *Access) Complete() Access {
	if a == nil {
		a = &Access{}
	}
	return Access{cmp.Or(a.DefaultProfile, Read), append([]Choice{}, a.Repositories...)}
}

// ProfileOf returns the profile that one of the choices asks for.
func (a Access) ProfileOf(c Choice) Profile { return cmp.Or(c.Profile, a.DefaultProfile, Read) }

// Check returns what is wrong with the Access, given the repositories on offer.
func (a Access) Check(offered []Option) error {
	if len(a.Repositories) > MaxPerAgent {
		return fault.Invalid(AccessPath+"/repositories", "An Agent can have %d repositories at most. Remove %d", MaxPerAgent, len(a.Repositories)-MaxPerAgent)
	}
	if err := cmp.Or(a.DefaultProfile, Read).check(AccessPath + "/defaultProfile"); err != nil {
		return err
	}
	var problems []error
	for i, choice := range a.Repositories {
		isSame := func(ref string) bool { return naming.Key(ref) == naming.Key(choice.Ref) }
		at := slices.IndexFunc(offered, func(o Option) bool { return isSame(o.Ref) })
		switch {
		case at < 0:
			problems = append(problems, fault.Invalid(ChoicePath(i)+"/repositoryRef",
				"There is no repository “%s” in this Namespace. Remove it, or ask an administrator to register it", naming.Shorten(choice.Ref, naming.MaxLength)))
		case slices.IndexFunc(a.Repositories, func(c Choice) bool { return isSame(c.Ref) }) < i:
			problems = append(problems, fault.Invalid(ChoicePath(i)+"/repositoryRef", "“%s” is chosen twice. Remove one", choice.Ref))
		default:
			problems = append(problems, offered[at].permit(ChoicePath(i)+"/profile", a.ProfileOf(choice)))
		}
	}
	return fault.Join(problems...)
}

// ChoicePath is the field that holds an Agent's repository with that index.
func ChoicePath(index int) string { return AccessPath + "/repositories/" + strconv.Itoa(index) }

func (o Option) permit(path string, asked Profile) error {
	if err := asked.check(path); err != nil || slices.Contains(o.AllowedProfiles, asked) {
		return err
	}
	return fault.Invalid(path, "“%s” does not permit %s. Choose %s", o.Ref, asked.Label(), labels(o.AllowedProfiles))
}

// Within returns what is left of bindings where none may exceed those of limits.
func Within(bindings, limits []Binding) (left []Binding) {
	for _, b := range bindings {
		if b.Profile = b.Profile.within(profileIn(limits, b.RepositoryID)); b.Profile != "" {
			left = append(left, b)
		}
	}
	return left
}

// Widens reports whether next allows anything that before does not.
func Widens(before, next []Binding) bool { return !slices.Equal(Within(next, before), next) }

func profileIn(bindings []Binding, repositoryID string) Profile {
	if at := slices.IndexFunc(bindings, func(b Binding) bool { return b.RepositoryID == repositoryID }); at >= 0 {
		return bindings[at].Profile
	}
	return ""
}
