package draft

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"berth/internal/naming"
	"berth/internal/repository"
)

// The inputs of Repository access. See also [RepositoryField] and [ProfileField].
const (
	// FieldRepositories is the section as a whole.
	FieldRepositories   Field = "repositories"
	FieldDefaultProfile Field = "repositories-profile"
)

// AgentDefault is what a [ProfileField] holds while its repository has no override.
const AgentDefault = "default"

const (
	repositoryPrefix = "repository-"
	profilePrefix    = "profile-"
)

// RepositoryField is the checkbox that chooses a repository.
func RepositoryField(ref string) Field { return refField(repositoryPrefix, ref) }

// ProfileField is the input that overrides the default profile for a chosen repository.
func ProfileField(ref string) Field { return refField(profilePrefix, ref) }

// refField encodes the ref, which may hold any character.
func refField(prefix, ref string) Field {
	return Field(prefix + base64.RawURLEncoding.EncodeToString([]byte(ref)))
}

func (f Field) ref(prefix string) (ref string, ok bool) {
	encoded, ok := strings.CutPrefix(string(f), prefix)
	if !ok {
		return "", false
	}
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	return string(decoded), err == nil && naming.Check("Repository name", string(decoded)) == nil
}

// OfRepositories reports whether the field is part of Repository access.
func (f Field) OfRepositories() bool { return f == FieldRepositories || f.repositoryAction("") != nil }

// ChooseRepository adds a repository, at the default profile, or removes it.
// Whether it is on offer is for [Draft.CheckRepositories] to say.
type ChooseRepository struct {
	Ref string
	On  bool
}

func (a ChooseRepository) apply(d Draft) (Draft, error) {
	chosen := slices.Clone(d.RepositoryAccess.Repositories)
	switch at := d.choiceOf(a.Ref); {
	case a.On == (at >= 0):
		return d, nil
	case !a.On:
		chosen = slices.Delete(chosen, at, at+1)
	case d.HasMostRepositories():
		return d, refuse(FieldRepositories, "An Agent can have %d repositories at most. Remove one before you add “%s”", repository.MaxPerAgent, a.Ref)
	default:
		chosen = append(chosen, repository.Choice{Ref: a.Ref})
	}
	d.RepositoryAccess.Repositories = chosen
	return d, nil
}

// SetDefaultProfile changes the profile of each repository that has no override.
type SetDefaultProfile struct{ Profile repository.Profile }

func (a SetDefaultProfile) apply(d Draft) (Draft, error) {
	if !slices.Contains(repository.Profiles(), a.Profile) {
		return d, refuse(FieldDefaultProfile, "Choose a profile from the list")
	}
	d.RepositoryAccess.DefaultProfile = a.Profile
	return d, nil
}

// OverrideProfile gives a repository a profile of its own, or takes that away if
// Profile is [AgentDefault]. It also chooses the repository, so that a page whose
// draft is gone brings back the ones that a search was hiding.
type OverrideProfile struct {
	Ref     string
	Profile repository.Profile
}

func (a OverrideProfile) apply(d Draft) (Draft, error) {
	if a.Profile == AgentDefault {
		a.Profile = ""
	} else if !slices.Contains(repository.Profiles(), a.Profile) {
		return d, refuse(FieldRepositories, "Choose a profile for “%s” from the list", a.Ref)
	}
	d, err := ChooseRepository{a.Ref, true}.apply(d)
	if err == nil {
		d.RepositoryAccess.Repositories = slices.Clone(d.RepositoryAccess.Repositories)
		d.RepositoryAccess.Repositories[d.choiceOf(a.Ref)].Profile = a.Profile
	}
	return d, err
}

// HasMostRepositories reports whether no more can be chosen.
func (d Draft) HasMostRepositories() bool {
	return len(d.RepositoryAccess.Repositories) >= repository.MaxPerAgent
}

func (d Draft) choiceOf(ref string) int {
	key := naming.Key(ref)
	return slices.IndexFunc(d.RepositoryAccess.Repositories, func(c repository.Choice) bool { return naming.Key(c.Ref) == key })
}

// repositoryAction returns nil for a field of another section.
func (f Field) repositoryAction(value string) Action {
	if ref, ok := f.ref(repositoryPrefix); ok {
		return ChooseRepository{ref, value == Ticked}
	}
	if ref, ok := f.ref(profilePrefix); ok {
		return OverrideProfile{ref, repository.Profile(value)}
	}
	if f == FieldDefaultProfile {
		return SetDefaultProfile{repository.Profile(value)}
	}
	return nil
}

// repositoryValue is empty for a repository that is not chosen, and for a field of another section.
func (d Draft) repositoryValue(f Field) string {
	if ref, ok := f.ref(repositoryPrefix); ok && d.choiceOf(ref) >= 0 {
		return Ticked
	}
	if ref, ok := f.ref(profilePrefix); ok && d.choiceOf(ref) >= 0 {
		return cmp.Or(string(d.RepositoryAccess.Repositories[d.choiceOf(ref)].Profile), AgentDefault)
	}
	if f == FieldDefaultProfile {
		return string(cmp.Or(d.RepositoryAccess.DefaultProfile, repository.Read))
	}
	return ""
}

// repositoryFieldAt returns the input for a pointer beneath [repository.AccessPath].
func (d Draft) repositoryFieldAt(pointer string) Field {
	for i, choice := range d.RepositoryAccess.Repositories {
		if strings.HasPrefix(pointer+"/", repository.ChoicePath(i)+"/") {
			return ProfileField(choice.Ref)
		}
	}
	return FieldRepositories
}
